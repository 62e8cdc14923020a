#!/usr/bin/env python3
"""Build machine-learning kernels as optimised LLVM IR, which llc-22 reads.

Writes OUT_DIR/NAME.CPU.ll; a file that is already there is kept. The kernels are vLLM's and Liger's, in Triton,
and llama.cpp's, in HIP. The files hold those projects' code: do not commit them. This needs no GPU, only
Python 3.11 with pip and venv, micromamba, and:

    apt-get install llvm-22 clang-22

Packages of PyPI, Debian and conda-forge are downloaded and unpacked under OUT_DIR/packages, not installed.
Tile sizes are plausible choices, not tuned ones.
With --wider it builds a second set, of other kernels and CPUs.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from common import parser
from ml_sources import Ggml, Source, Triton


@dataclass(frozen=True)
class Recipe:
    name: str
    cpus: str
    source: Source


def mmvq(types: str) -> Ggml:
    """Products of a quantised matrix and a vector."""
    return Ggml("mmvq.cu", [f"mul_mat_vec_q<GGML_TYPE_{name}, 1, false>" for name in types.split()])


def mmq(types: str) -> Ggml:
    """Products of quantised matrices."""
    return Ggml("mmq.cuh", [f"mul_mat_q<GGML_TYPE_{name}, 64, false, GGML_PREC_Q8, false>" for name in types.split()])


def build(recipe: Recipe, cpu: str, out: Path) -> str:
    file = out / f"{recipe.name}.{cpu}.ll"
    if file.exists():
        return f"{file.name}: kept"
    partial = file.with_suffix(".partial")
    partial.write_text(recipe.source(out / "packages", cpu))
    partial.rename(file)
    return f"{file.name}: written"


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("out", type=Path, metavar="OUT_DIR")
    arguments.add_argument("--wider", action="store_true", help="build the second set")
    args = arguments.parse_args()
    out = args.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    jobs = [(recipe, cpu) for recipe in (WIDER if args.wider else RECIPES) for cpu in recipe.cpus.split()]
    with ThreadPoolExecutor(2) as pool:
        for line in pool.map(lambda job: build(job[0], job[1], out), jobs):
            print(line, flush=True)


ATTENTION = "vllm/v1/attention/ops"
LAYERS = "vllm/model_executor/layers"
LIGER = "liger_kernel/ops"


def prefill(rows: int, columns: int) -> Triton:
    return Triton(
        "_fwd_kernel", [f"{ATTENTION}/triton_prefill_attention.py"], warps=4, stages=1,
        types={"*bf16": "Q K V Out Sinks", "*i32": "B_Start_Loc B_Seqlen", "fp32": "sm_scale"},
        values=dict(kv_group_num=4, BLOCK_M=rows, BLOCK_N=columns, BLOCK_DMODEL=128, Lk=128, IS_CAUSAL=True,
                    HEAD_STRIDE_ALIGNED_8=True),
    )  # fmt: skip


def fp8_gemm(fp8: str) -> Triton:
    return Triton(
        "_w8a8_triton_block_scaled_mm", [f"{LAYERS}/quantization/utils/fp8_utils.py"], warps=4, stages=2,
        types={f"*{fp8}": "A B", "*bf16": "C", "*fp32": "As Bs"},
        values=dict(BLOCK_SIZE_M=64, BLOCK_SIZE_N=128, BLOCK_SIZE_K=128, GROUP_SIZE_M=32),
        ones="stride_ak stride_bk stride_cn stride_As_k stride_Bs_k",
    )  # fmt: skip


TRITON_CPUS = "gfx942 gfx950 gfx1100 gfx1201"
GGML_CPUS = "gfx942 gfx1030 gfx1100 gfx1201"
ROUTING = {"*i32": "sorted_token_ids_ptr expert_ids_ptr num_tokens_post_padded_ptr", "*fp32": "topk_weights_ptr"}
EXPERTS = dict(BLOCK_SIZE_N=64, BLOCK_SIZE_K=64, GROUP_SIZE_M=8, SPLIT_K=1, MUL_ROUTED_WEIGHT=True, top_k=2,
               compute_type="tl.bfloat16")  # fmt: skip

RECIPES = [
    Recipe("triton-prefill", "gfx942 gfx950", prefill(128, 64)),
    Recipe("triton-prefill", "gfx1100 gfx1201", prefill(64, 32)),
    Recipe("triton-unified", TRITON_CPUS, Triton(
        "kernel_unified_attention",
        [f"{ATTENTION}/triton_attention_helpers.py", f"{ATTENTION}/triton_unified_attention.py"], warps=4, stages=2,
        types={"*bf16": "output_ptr query_ptr key_cache_ptr value_cache_ptr",
               "*i32": "block_tables_ptr seq_lens_ptr query_start_len_ptr",
               "*fp32": "q_scale k_scale v_scale", "fp32": "scale softcap out_scale"},
        values=dict(num_query_heads=32, num_queries_per_kv=4, BLOCK_SIZE=16, TILE_SIZE=32, HEAD_SIZE=128,
                    HEAD_SIZE_PADDED=128, USE_CAUSAL=True, BLOCK_Q=4, BLOCK_M=16, NUM_SEGMENTS_PER_SEQ=1),
        ones="stride_k_cache_3 stride_v_cache_3", ragged="num_seqs", large="key_cache_ptr value_cache_ptr",
    )),
    Recipe("triton-moe", TRITON_CPUS, Triton(
        "fused_moe_kernel", [f"{LAYERS}/fused_moe/fused_moe.py"], warps=4, stages=2,
        types={**ROUTING, "*bf16": "a_ptr b_ptr c_ptr"},
        values=dict(EXPERTS, BLOCK_SIZE_M=64, a_desc=None, b_desc=None),
        ones="stride_ak stride_bk stride_cn", ragged="num_valid_tokens",
    )),
    Recipe("triton-moe-int4", TRITON_CPUS, Triton(
        "fused_moe_kernel_gptq_awq", [f"{LAYERS}/fused_moe/fused_moe.py"], warps=4, stages=2,
        types={**ROUTING, "*bf16": "a_ptr b_scale_ptr c_ptr", "*u8": "b_ptr"},
        values=dict(EXPERTS, BLOCK_SIZE_M=16, N=4096, K=4096, group_size=128, block_k_diviable=True,
                    use_int4_w4a16=True),
        ones="stride_ak stride_bk stride_bsk stride_cn", ragged="num_valid_tokens",
    )),
    Recipe("triton-awq", TRITON_CPUS, Triton(
        "awq_gemm_kernel", [f"{LAYERS}/quantization/awq_triton.py"], warps=4, stages=2,
        types={"*fp16": "a_ptr c_ptr scales_ptr", "*i32": "b_ptr zeros_ptr"},
        values=dict(BLOCK_SIZE_M=32, BLOCK_SIZE_N=32, BLOCK_SIZE_K=32, SPLIT_K=8),
    )),
    Recipe("triton-fp8-gemm", "gfx942", fp8_gemm("fp8e4b8")),
    Recipe("triton-fp8-gemm", "gfx950 gfx1201", fp8_gemm("fp8e4nv")),  # gfx1100 has no fp8.
    Recipe("triton-rmsnorm", TRITON_CPUS, Triton(
        "_rms_norm_forward_kernel", [f"{LIGER}/rms_norm.py"], warps=8, stages=1,
        types={"*bf16": "Y_ptr X_ptr W_ptr", "*fp32": "RSTD_ptr", "fp32": "eps offset"},
        values=dict(casting_mode=0, elementwise_affine=True, BLOCK_SIZE=4096),
    )),
    Recipe("triton-swiglu", TRITON_CPUS, Triton(
        "_swiglu_forward_kernel", [f"{LIGER}/swiglu.py"], warps=16, stages=1,
        types={"*bf16": "a_ptr b_ptr c_ptr", "fp32": "gate_multiplier"},
        values=dict(n_cols=14336, BLOCK_SIZE=16384),
    )),
    Recipe("triton-entropy", TRITON_CPUS, Triton(
        "liger_cross_entropy_kernel", [f"{LIGER}/utils.py", f"{LIGER}/cross_entropy.py"], warps=16, stages=1,
        types={"*bf16": "X_ptr", "*i64": "Y_ptr", "*fp32": "loss_ptr", "fp32": "softcap weight_sum"},
        values=dict(lse_square_scale=0.0, label_smoothing=0.0, reduction="mean", BLOCK_SIZE=16384, HAS_GRADIENTS=True),
        ragged="ignore_index n_non_ignore",
    )),
    Recipe("ggml-mmvq", GGML_CPUS, mmvq("Q4_0 Q8_0 Q2_K Q4_K Q6_K IQ4_XS")),
    Recipe("ggml-mmq", GGML_CPUS, mmq("Q4_0 Q4_K Q6_K")),
    Recipe("ggml-favec", GGML_CPUS, Ggml("fattn-vec.cuh", [
        "flash_attn_ext_vec<128, 1, GGML_TYPE_F16, GGML_TYPE_F16, false>",
        "flash_attn_ext_vec<128, 1, GGML_TYPE_Q8_0, GGML_TYPE_Q8_0, false>",
    ])),
    Recipe("ggml-float", GGML_CPUS, Ggml("mmvf.cu norm.cu", [
        "mul_mat_vec_f<half, float, 1, 256>",
        "mul_mat_vec_f<nv_bfloat16, float, 1, 256>",
        "rms_norm_f32<float, 1024, 1, false, true>",
    ])),
]  # fmt: skip

OTHER_CPUS = "gfx90a gfx1151"
ON_OTHER_CPUS = ("triton-moe-int4", "triton-awq", "triton-rmsnorm", "triton-swiglu", "triton-entropy")

WIDER = [
    Recipe("ggml-more-mmvq", OTHER_CPUS, mmvq("Q4_1 Q5_0 Q3_K Q5_K IQ4_NL")),
    Recipe("ggml-more-mmq", OTHER_CPUS, mmq("Q8_0 Q5_K")),
    *(Recipe(recipe.name, OTHER_CPUS, recipe.source) for recipe in RECIPES if recipe.name in ON_OTHER_CPUS),
]

if __name__ == "__main__":
    main()
