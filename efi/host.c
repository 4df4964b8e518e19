#include "efi/uefi.h"

#include <libsmbios.h>

#include "lib/firmware/smbios.h"

const char *platform_host(struct arena *arena)
{
    const SMBIOS3_STRUCTURE_TABLE *wide = efi_table((EFI_GUID)SMBIOS3_TABLE_GUID);
    const SMBIOS_STRUCTURE_TABLE *narrow = efi_table((EFI_GUID)SMBIOS_TABLE_GUID);

    if (!wide && !narrow)
        return NULL;

    uintptr_t address = wide ? wide->TableAddress : narrow->TableAddress;
    size_t size = wide ? wide->TableMaximumSize : narrow->TableLength;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return smbios_host(arena, (struct bytes){(const uint8_t *)address, size});
}
