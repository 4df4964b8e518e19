/* Other CPUs, through the MP Services protocol of the PI specification, which GNU-EFI lacks. */
#include "efi/uefi.h"

#define MP_SERVICES_GUID                                                                           \
    {                                                                                              \
        0x3fdda605, 0xa76e, 0x4f46,                                                                \
        {                                                                                          \
            0xad, 0x29, 0x12, 0xf4, 0x53, 0x1b, 0x3d, 0x08                                         \
        }                                                                                          \
    }

/*
 * When this expires firmware resets the CPU with no clean-up, so it is far above any job's length.
 */
#define JOB_TIMEOUT_MICROSECONDS (10ULL * 60 * 1000 * 1000)

struct mp_services {
    EFI_STATUS(EFIAPI *GetNumberOfProcessors)(struct mp_services *, UINTN *all, UINTN *enabled);
    void *GetProcessorInfo, *StartupAllAPs;
    EFI_STATUS(EFIAPI *StartupThisAP)
    (struct mp_services *, void(EFIAPI *procedure)(void *), UINTN cpu, EFI_EVENT done,
     UINTN microseconds, void *argument, BOOLEAN *finished);
    void *SwitchBSP, *EnableDisableAP;
    EFI_STATUS(EFIAPI *WhoAmI)(struct mp_services *, UINTN *cpu);
};

static struct mp_services *services;
static UINTN count = 1, boot_cpu;

void efi_cpus_find(void)
{
    UINTN enabled;

    if (EFI_ERROR(
            efi_boot->LocateProtocol(&(EFI_GUID)MP_SERVICES_GUID, NULL, (void **)&services)) ||
        EFI_ERROR(services->GetNumberOfProcessors(services, &count, &enabled)) ||
        EFI_ERROR(services->WhoAmI(services, &boot_cpu))) {
        count = 1;
        boot_cpu = 0;
    }
}

unsigned platform_cpu_count(void)
{
    return (unsigned)count;
}

unsigned platform_boot_cpu(void)
{
    return (unsigned)boot_cpu;
}

const char *platform_run_on(unsigned cpu, void (*work)(void *), void *argument)
{
    if (cpu == boot_cpu) {
        EFI_TPL level = efi_boot->RaiseTPL(TPL_HIGH_LEVEL);

        work(argument);
        efi_boot->RestoreTPL(level);
        return NULL;
    }

    /* Blocking, since firmware may refuse the other kind once it has begun to boot. */
    switch (services->StartupThisAP(services, work, cpu, NULL, JOB_TIMEOUT_MICROSECONDS, argument,
                                    NULL)) {
    case EFI_SUCCESS:
        return NULL;
    case EFI_TIMEOUT:
        return "it never finished, and firmware has reset it";
    case EFI_INVALID_PARAMETER:
        return "firmware has disabled it";
    default:
        return "firmware refused to start it";
    }
}
