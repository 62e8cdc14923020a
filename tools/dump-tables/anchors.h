// LLVM's libraries hold the names, types and flags of operands and opcodes as bare numbers, which shift between
// versions. So the meaning of each number is learnt from, or checked at, an opcode that is known to have it.

#pragma once

#include "yaml.h"
#include <map>

const std::map<string, Words> NamedOperands = {
    {"V_FMA_F32_e64",
     {"vdst", "src0_modifiers", "src0", "src1_modifiers", "src1", "src2_modifiers", "src2", "clamp", "omod"}},
    {"V_PK_FMA_F16", {"", "", "", "", "", "", "", "", "op_sel", "op_sel_hi", "neg_lo", "neg_hi"}},
    {"BUFFER_LOAD_DWORD_OFFEN", {"vdata", "vaddr", "srsrc", "soffset", "offset", "cpol", "swz"}},
    {"IMAGE_LOAD_V1_V2", {"", "", "", "dmask", "", "", "", "tfe", "lwe", "", "d16"}},
    {"DS_WRITE2_B32", {"addr", "data0", "data1", "offset0", "offset1", "gds"}},
    {"V_MOV_B32_dpp", {"", "old", "", "dpp_ctrl", "row_mask", "bank_mask", "bound_ctrl"}},
    {"V_ADD_U32_sdwa", {"", "", "", "", "", "", "dst_sel", "dst_unused", "src0_sel", "src1_sel"}},
    {"V_ADD_CO_U32_e64", {"", "sdst"}},
    {"SCRATCH_LOAD_DWORD_SADDR", {"", "saddr"}},
    {"S_LOAD_DWORD_IMM", {"", "sbase"}},
    {"V_FMAAK_F32", {"", "", "", "imm"}},
    {"S_MOVK_I32", {"", "simm16"}},
    {"V_WRITELANE_B32", {"", "", "", "vdst_in"}},
    {"V_BITOP3_B32_e64", {"", "", "", "", "bitop3"}},
    {"V_CVT_F32_FP8_OP_SEL_e64", {"", "", "byte_sel"}},
};

struct TypedOperand {
  string opcode;
  unsigned index;
  // What it takes besides a register, and as which type.
  string takes, type;
};

// For MCOperandInfo::OperandType. Where a version has one number for two of these, the first counts.
const std::vector<TypedOperand> TypedOperands = {
    {"S_MOV_B32", 1, "constant", "i32"},
    {"S_MOV_B64", 1, "constant", "i64"},
    {"V_ADD_U16_e32", 1, "constant", "i16"},
    {"V_ADD_F32_e32", 1, "constant", "f32"},
    {"V_ADD_F64_e64", 2, "constant", "f64"},
    {"V_ADD_F16_e32", 1, "constant", "f16"},
    {"V_DOT2_BF16_BF16_e64", 6, "constant", "bf16"},
    {"V_DOT2_BF16_BF16_e64", 2, "constant", "v2bf16"},
    {"V_PK_ADD_F16", 2, "constant", "v2f16"},
    {"V_PK_FMAC_F16_e32", 1, "constant", "v2f16_splat"},
    {"V_PK_ADD_U16", 2, "constant", "v2i16"},
    {"V_PK_MOV_B32", 2, "constant", "v2i32"},
    {"V_PK_ADD_F32", 2, "constant", "v2f32"},
    {"V_FMAAK_F32", 1, "constant", "f32"},
    {"V_FMAAK_F16", 1, "constant", "f16"},
    {"V_CVT_PK_FP8_F16_gfx1250_e64", 2, "literal", "v2f16"},
    {"V_ADD_U16_sdwa", 2, "inline", "i16"},
    {"V_OR_B32_sdwa", 2, "inline", "i32"},
    {"S_CBRANCH_G_FORK", 0, "inline", "i64"},
    {"V_ADD_F16_sdwa", 2, "inline", "f16"},
    {"V_ADD_F32_sdwa", 2, "inline", "f32"},
    {"V_ADD_F64_e64_dpp", 5, "inline", "f64"},
    {"V_MFMA_F64_4X4X4F64_vgprcd_e64", 3, "inline", "f64"},
    {"V_FMA_MIXLO_BF16", 2, "inline", "bf16"},
    {"V_DOT2_BF16_BF16_e64_dpp", 7, "inline", "bf16"},
    {"V_DOT2_F32_F16_dpp", 5, "inline", "v2f16"},
    {"V_DOT2_BF16_BF16_e64_dpp", 5, "inline", "v2bf16"},
    {"V_FMAAK_F32", 3, "embedded", "i32"},
    {"V_FMAAK_F16", 3, "embedded", "i16"},
    {"V_FMAAK_F64", 3, "embedded", "f64"},
    {"V_MFMA_I32_4X4X4I8_e64", 3, "accumulator", "i32"},
    {"V_MFMA_F32_4X4X1F32_e64", 3, "accumulator", "f32"},
    {"V_MFMA_F64_4X4X4F64_e64", 3, "accumulator", "f64"},
    {"AV_MOV_B64_IMM_PSEUDO", 1, "inline_halves", "i64"},
    {"V_ADD_F32_e64", 1, "field", ""},
    {"S_BARRIER_SIGNAL_IMM", 0, "field", ""},
    {"V_CMP_EQ_F32_sdwa", 0, "register", ""},
};

struct TargetFlag {
  // Of MCInstrDesc::TSFlags.
  unsigned bit;
  string flag, opcode;
};

const std::vector<TargetFlag> TargetFlags = {
    {0, "scalar", "S_MOV_B32"},
    {1, "vector", "V_MOV_B32_e32"},
    {2, "short", "S_MOV_B32"},
    {3, "short", "S_ADD_U32"},
    {4, "short", "S_CMP_EQ_U32"},
    {5, "short", "S_MOVK_I32"},
    {7, "short", "V_MOV_B32_e32"},
    {8, "short", "V_ADD_F32_e32"},
    {9, "short", "V_CMP_EQ_U32_e32"},
    {10, "long", "V_ADD_F32_e64"},
    {12, "packed_modifiers", "V_PK_ADD_F16"},
    {13, "interpolation", "V_INTERP_P1_F32"},
    {14, "sdwa", "V_ADD_F32_sdwa"},
    {15, "dpp", "V_MOV_B32_dpp"},
    {17, "buffer", "BUFFER_LOAD_DWORD_OFFEN"},
    {18, "buffer", "TBUFFER_LOAD_FORMAT_X_OFFEN"},
    {20, "image", "IMAGE_LOAD_V1_V1"},
    {21, "image", "IMAGE_LOAD_V1_V1_gfx12"},
    {22, "image", "IMAGE_SAMPLE_V1_V1_gfx12"},
    {24, "flat", "FLAT_LOAD_DWORD"},
    {25, "local_memory", "DS_READ_B32"},
    {29, "interpolation", "V_INTERP_P10_F32_inreg"},
    {54, "matrix", "V_MFMA_F32_4X4X1F32_e64"},
    {55, "dot", "V_DOT4_U32_U8"},
    {56, "scratch", "SCRATCH_LOAD_DWORD"},
    {59, "matrix", "V_WMMA_F32_16X16X16_F16_twoaddr_w32"},
    {63, "matrix", "V_SWMMAC_F32_16X16X32_F16_w32_twoaddr"},
};
