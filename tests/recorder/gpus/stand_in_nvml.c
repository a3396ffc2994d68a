// Stands in for libnvidia-ml.so.1, and is compiled against NVIDIA's own header. It notes who has started it.
#define _GNU_SOURCE
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <errno.h>
#include <nvml.h>

#include "stand_in.h"

static struct Host* host;
static double started_at, asked_at[most_gpus], busy_then[most_gpus];
static unsigned percents[most_gpus];

static int has_fault(const char* name) { return strcmp(host->fault, name) == 0; }
static unsigned index_of(nvmlDevice_t device) { return (struct Gpu*)device - host->gpus; }

nvmlReturn_t nvmlInit_v2(void) {
  dprintf(open_beside("users", O_WRONLY | O_CREAT | O_APPEND), "%s %d\n", program_invocation_short_name,
          getpid());
  puts("A driver's warning");
  fflush(stdout);
  host = shared_host();
  started_at = now();
  while (has_fault("hangs")) pause();
  if (has_fault("crashes")) *(volatile int*)0 = 0;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) {
  *count = host->count;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  if (index == 0 && has_fault("forbids_first")) return NVML_ERROR_NO_PERMISSION;
  *device = (nvmlDevice_t)&host->gpus[index];
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* name, unsigned length) {
  snprintf(name, length, "Stand-in <b>GPU</b>");
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned length) {
  if (length < NVML_DEVICE_UUID_V2_BUFFER_SIZE) return NVML_ERROR_INSUFFICIENT_SIZE;
  snprintf(uuid, length, "GPU-%u", index_of(device));
  return NVML_SUCCESS;
}

// Since it was last asked; or, if it lags, in the last second that has ended.
nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t* rates) {
  const unsigned index = index_of(device);
  const struct Gpu* gpu = &host->gpus[index];
  if (has_fault("mig")) return NVML_ERROR_NOT_SUPPORTED;
  while (has_fault("hangs_later") && now() > started_at + 0.5) pause();
  lock(host);
  const double time = now(), busy = gpu->launched - (gpu->free_at > time ? gpu->free_at - time : 0);
  unlock(host);
  if (!has_fault("lags") || time >= asked_at[index] + 1) {
    if (asked_at[index]) percents[index] = 100 * (busy - busy_then[index]) / (time - asked_at[index]) + 0.5;
    asked_at[index] = time;
    busy_then[index] = busy;
  }
  *rates = (nvmlUtilization_t){percents[index]};
  return NVML_SUCCESS;
}

#define LIST_PROCESSES(name, Info)                                                                      \
  nvmlReturn_t name(nvmlDevice_t device, unsigned* count, Info* infos) {                                \
    const struct Gpu* gpu = &host->gpus[index_of(device)];                                              \
    if (*count < gpu->process_count) return NVML_ERROR_INSUFFICIENT_SIZE;                               \
    for (*count = 0; *count < gpu->process_count; ++*count)                                             \
      infos[*count] = (Info){gpu->processes[*count] + (has_fault("container") ? 1 << 24 : 0), 1 << 20}; \
    return NVML_SUCCESS;                                                                                \
  }

#if NEWEST_LIST == 1
LIST_PROCESSES(nvmlDeviceGetComputeRunningProcesses, nvmlProcessInfo_v1_t)
#elif NEWEST_LIST == 2
LIST_PROCESSES(nvmlDeviceGetComputeRunningProcesses_v2, nvmlProcessInfo_v2_t)
#elif NEWEST_LIST == 3
LIST_PROCESSES(nvmlDeviceGetComputeRunningProcesses_v3, nvmlProcessInfo_t)
#else
LIST_PROCESSES(nvmlDeviceGetMPSComputeRunningProcesses_v3, nvmlProcessInfo_t)
#endif
