#include "lib/hw/frontend.h"

#include "efi/uefi.h"

/* Offsets in a PE file: of the pointer to its header, and of two fields from that header. */
#define PE_HEADER_POINTER 0x3c
#define PE_SIZE_OF_CODE   0x1c
#define PE_BASE_OF_CODE   0x2c

/* The linker's name for the image's first byte. */
extern const uint8_t image_base[] __asm__("__ImageBase");

static uint32_t word_at(size_t offset)
{
    uint32_t word;

    memcpy(&word, image_base + offset, sizeof(word));
    return word;
}

struct bytes frontend_text(void)
{
    size_t header = word_at(PE_HEADER_POINTER);

    return (struct bytes){image_base + word_at(header + PE_BASE_OF_CODE),
                          word_at(header + PE_SIZE_OF_CODE)};
}

void frontend_stall(unsigned microseconds)
{
    efi_boot->Stall(microseconds);
}
