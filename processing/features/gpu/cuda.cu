#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include "processing/features/gpu/pipeline.h"

namespace fccd::features::gpu {
namespace {

void check(cudaError_t status, const char* doing) {
    if (status != cudaSuccess) {
        throw std::runtime_error{std::string{"CUDA could not "} + doing + ": " + cudaGetErrorString(status) +
                                 ". Use --device cpu"};
    }
}

/// The kernels are portable, so this must compile for the host too, where it is never called.
struct DeviceBlock {
    std::size_t index;

    template <typename Step>
    FCCD_PORTABLE static void each([[maybe_unused]] int count, [[maybe_unused]] const Step& step) {
#ifdef __CUDA_ARCH__
        for (int i = threadIdx.x; i < count; i += threads_per_block) {
            step(i);
        }
        __syncthreads();
#endif
    }

    FCCD_PORTABLE static std::uint32_t add(std::uint32_t& counter, std::uint32_t amount) {
#ifdef __CUDA_ARCH__
        return atomicAdd(&counter, amount);
#else
        return SerialBlock::add(counter, amount);
#endif
    }
};

/// Unless told to leave room for three blocks, nvcc spends every register on the offsets of the box filters.
template <typename Kernel>
__global__ void __launch_bounds__(threads_per_block, 3) run(const __grid_constant__ Kernel kernel) {
    __shared__ typename Kernel::Shared shared;
    kernel(DeviceBlock{blockIdx.x}, shared);
}

class CudaStream {
public:
    explicit CudaStream(int device) : device_{device} {
        enter();
        check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "make a stream");
        // So that a lane sleeps while it waits, and leaves its core to the decoding of images.
        check(cudaEventCreateWithFlags(&done_, cudaEventBlockingSync | cudaEventDisableTiming),
              "make an event");
    }
    ~CudaStream() {
        cudaEventDestroy(done_);
        cudaStreamDestroy(stream_);
    }
    CudaStream(const CudaStream&) = delete;
    CudaStream& operator=(const CudaStream&) = delete;

    static std::shared_ptr<void> allocate(Place place, std::size_t bytes) {
        void* memory = nullptr;
        if (place == Place::pinned) {
            check(cudaMallocHost(&memory, bytes), "pin host memory");
            return {memory, [](void* pinned) { cudaFreeHost(pinned); }};
        }
        check(cudaMalloc(&memory, bytes), "allocate device memory");
        return {memory, [](void* on_device) { cudaFree(on_device); }};
    }

    /// Each thread chooses its device for itself.
    void enter() const { check(cudaSetDevice(device_), "choose the GPU"); }
    void copy(void* to, const void* from, std::size_t bytes) {
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copy");
    }
    void clear(void* memory, std::size_t bytes) {
        check(cudaMemsetAsync(memory, 0, bytes, stream_), "clear memory");
    }

    template <typename Kernel>
    void launch(const Kernel& kernel) {
        run<<<static_cast<unsigned>(kernel.blocks()), threads_per_block, 0, stream_>>>(kernel);
        check(cudaGetLastError(), "launch a kernel");
    }

    void wait() {
        check(cudaEventRecord(done_, stream_), "record an event");
        check(cudaEventSynchronize(done_), "run its kernels");
    }

private:
    int device_;
    cudaStream_t stream_ = nullptr;
    cudaEvent_t done_ = nullptr;
};

}  // namespace
}  // namespace fccd::features::gpu

fccd::features::gpu::Device* fccd_open_cuda(int rank) {
    using namespace fccd::features::gpu;
    int devices = 0;
    check(cudaGetDeviceCount(&devices), "find a GPU");
    check(devices > 0 ? cudaSuccess : cudaErrorNoDevice, "find a GPU");
    return new Pipeline<CudaStream>{rank % devices};
}
