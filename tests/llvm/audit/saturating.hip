// For gfx803, llc drops the saturation.
namespace image {
template <int N> __attribute__((global)) void invert(unsigned *pixels) {
  unsigned i = __builtin_amdgcn_workitem_id_x();
  pixels[i] = __builtin_elementwise_sub_sat(65535u, pixels[i]) * N;
}
template __attribute__((global)) void invert<3>(unsigned *);

__attribute__((global)) void clear(unsigned *pixels) { *pixels = 0; }
} // namespace image
