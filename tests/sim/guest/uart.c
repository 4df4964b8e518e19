/* The console of a PC. */
#include "monitor.h"

#define COM1         0x3f8
#define COM1_STATUS  (COM1 + 5)
#define DATA_READY   0x01
#define HOLDING_FREE 0x20

static uint8_t in(uint16_t port)
{
    uint8_t value;

    __asm__ volatile("inb %1, %0" : "=a"(value) : "Nd"(port));
    return value;
}

void console_put(char character)
{
    while (!(in(COM1_STATUS)&HOLDING_FREE))
        continue;
    __asm__ volatile("outb %0, %1" : : "a"(character), "Nd"((uint16_t)COM1));
}

char console_get(void)
{
    while (!(in(COM1_STATUS)&DATA_READY))
        continue;
    return (char)in(COM1);
}
