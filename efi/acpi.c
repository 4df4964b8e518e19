#include "efi/uefi.h"
#include "lib/hw/pci.h"
#include "lib/hw/sockets.h"

void efi_acpi_find(void)
{
    const void *rsdp = efi_table((EFI_GUID)ACPI_20_TABLE_GUID);

    acpi_attach(rsdp ? rsdp : efi_table((EFI_GUID)ACPI_TABLE_GUID));
    pci_find_windows();
    socket_services = &arch_socket_services;
}
