// opencl_job MODE: an MPI job that works on an OpenCL device. Each rank prints what it timed itself.
//   kernels   healthy: it waits for its kernels in clFinish
//   reads     healthy: it waits for them in a blocking read of one number
//   overlap   healthy: host code runs while a longer kernel does
//   host      host code runs between short kernels
//   copies    a large buffer goes to the device and back around each short kernel
//   enqueued  the same, with copies that do not block
//   worker    healthy: a thread waits for the kernels, and the main one for that thread
//   naps      it sleeps between its kernels
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { items = 64, buffer_bytes = 64 << 20 };
static const char* source =
    "kernel void relax(global float* x, int rounds) {"
    "  float v = x[get_global_id(0)];"
    "  for (int i = 0; i < rounds; ++i) v = v * 0.999f + 0.5f;"
    "  x[get_global_id(0)] = v;"
    "}";
static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem buffer;
static float* data;
static double waiting, copying, on_host, napping;

#define TIMED(sum, call)              \
  do {                                \
    const double start = MPI_Wtime(); \
    call;                             \
    (sum) += MPI_Wtime() - start;     \
  } while (0)

static void check(cl_int error) {
  if (error != CL_SUCCESS) MPI_Abort(MPI_COMM_WORLD, 3);
}

static void set_up(void) {
  cl_platform_id platform;
  cl_device_id device;
  check(clGetPlatformIDs(1, &platform, NULL));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  check(clBuildProgram(program, 1, &device, "", NULL, NULL));
  kernel = clCreateKernel(program, "relax", NULL);
  data = malloc(buffer_bytes);
  memset(data, 1, buffer_bytes);
  buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, buffer_bytes, data, NULL);
  check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
}

static void launch(int rounds) {
  const size_t size = items, group = 1;
  check(clSetKernelArg(kernel, 1, sizeof rounds, &rounds));
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, &group, 0, NULL, NULL));
  check(clFlush(queue));
}

__attribute__((noipa)) static void wait_for_device(void) { TIMED(waiting, check(clFinish(queue))); }

__attribute__((noipa)) static void upload(cl_bool blocks) {
  TIMED(copying, check(clEnqueueWriteBuffer(queue, buffer, blocks, 0, buffer_bytes, data, 0, NULL, NULL)));
}

__attribute__((noipa)) static void download(cl_bool blocks, size_t bytes) {
  TIMED(copying, check(clEnqueueReadBuffer(queue, buffer, blocks, 0, bytes, data, 0, NULL, NULL)));
}

__attribute__((noipa)) static void update_boundary(int rounds) {
  float v = data[0];
  for (int i = 0; i < rounds * items; ++i) v = v * 0.999f + 0.5f;
  data[0] = v;
}

static void* run_kernel(void* rounds) {
  launch(*(const int*)rounds);
  wait_for_device();
  return NULL;
}

static void step(const char* mode) {
  const int is_blocking = strcmp(mode, "copies") == 0, copies = is_blocking || strcmp(mode, "enqueued") == 0;
  const int on_host_first = strcmp(mode, "host") == 0, rounds = 200000;
  if (strcmp(mode, "worker") == 0) {
    pthread_t worker;
    pthread_create(&worker, NULL, run_kernel, (void*)&rounds);
    pthread_join(worker, NULL);
    return;
  }
  if (on_host_first) TIMED(on_host, update_boundary(rounds));
  if (strcmp(mode, "naps") == 0) TIMED(napping, usleep(40000));
  if (copies) upload(is_blocking);
  launch(copies || on_host_first ? rounds / 8 : rounds);
  if (strcmp(mode, "overlap") == 0) TIMED(on_host, update_boundary(rounds * 2 / 5));
  if (copies) download(is_blocking, buffer_bytes);
  if (strcmp(mode, "reads") == 0) download(CL_TRUE, sizeof(float));
  wait_for_device();
}

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  set_up();
  const double end = MPI_Wtime() + (argc > 2 ? atof(argv[2]) : 3);
  for (int goes_on = 1; goes_on;) {
    step(argv[1]);
    goes_on = MPI_Wtime() < end;
    MPI_Allreduce(MPI_IN_PLACE, &goes_on, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  }
  printf("{\"rank\": %d, \"waiting\": %f, \"copying\": %f, \"on_host\": %f, \"napping\": %f}\n", rank,
         waiting, copying, on_host, napping);
  MPI_Finalize();
}
