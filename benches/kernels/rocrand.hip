// rocRAND's generators and distributions, each filling an array.
#include <hip/hip_runtime.h>
#include <rocrand/rocrand_kernel.h>

#define FILL(name, State, Value, draw)                                                                                 \
  extern "C" __global__ void name(State *states, Value *out, unsigned count, double lambda) {                          \
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;                                                           \
    State state = states[thread];                                                                                      \
    for (unsigned index = thread; index < count; index += gridDim.x * blockDim.x)                                      \
      out[index] = draw;                                                                                               \
    states[thread] = state;                                                                                            \
  }

#define GENERATOR(name, State)                                                                                         \
  FILL(name##_bits, State, unsigned, rocrand(&state))                                                                  \
  FILL(name##_uniform, State, float, rocrand_uniform(&state))                                                          \
  FILL(name##_normal, State, float, rocrand_normal(&state))                                                            \
  FILL(name##_log_normal, State, double, rocrand_log_normal_double(&state, 1.0, lambda))                               \
  FILL(name##_poisson, State, unsigned, rocrand_poisson(&state, lambda))

GENERATOR(xorwow, rocrand_state_xorwow)
GENERATOR(philox, rocrand_state_philox4x32_10)
GENERATOR(mrg, rocrand_state_mrg32k3a)
GENERATOR(sobol, rocrand_state_sobol32)
