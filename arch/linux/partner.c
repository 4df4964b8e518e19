/* lib/hw/partner.h for a process: the partner is a thread. */
#include "arch/linux/partner.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

#include "lib/base/platform.h"

static void *start(void *argument)
{
    const struct task *task = argument;

    task->work(task->argument);
    return NULL;
}

static bool start_thread(pthread_t *thread, struct task *task)
{
    pthread_attr_t attributes;
    cpu_set_t only;
    sigset_t all, before;

    CPU_ZERO(&only);
    CPU_SET(task->cpu, &only);
    if (pthread_attr_init(&attributes))
        return false;
    /* It inherits this mask, so the deadline's signal goes to the thread that runs the code. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    bool started = !pthread_attr_setaffinity_np(&attributes, sizeof(only), &only) &&
                   !pthread_create(thread, &attributes, start, task);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

static const char *run_both(struct task main, struct task beside, atomic_bool *stop)
{
    pthread_t thread;

    if (!start_thread(&thread, &beside))
        return "Linux gave no thread on the partner CPU";

    const char *obstacle = platform_run_on(main.cpu, main.work, main.argument);
    *stop = true;
    pthread_join(thread, NULL);
    return obstacle;
}

const struct partner_services linux_partner_services = {arch_locate, run_both};
