; The float mode reaches the fold: omod needs IEEE mode off, as in a shader, and denormals flushed.

; RUN: llc-22 -load=%plugin -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 -verify-machineinstrs %s -o - 2>&1 \
; RUN:   | FileCheck-22 %s --implicit-check-not=warning --implicit-check-not=div:2

; CHECK-LABEL: {{^}}flushing_shader:
; CHECK:       v_add_f32_e64 v0, v0, v1 div:2
define amdgpu_ps float @flushing_shader(float %x, float %y) "denormal-fp-math-f32"="preserve-sign" {
  %sum = fadd nsz float %x, %y
  %half = fmul nsz float %sum, 0.5
  ret float %half
}

; CHECK-LABEL: {{^}}shader_with_denormals:
define amdgpu_ps float @shader_with_denormals(float %x, float %y) {
  %sum = fadd nsz float %x, %y
  %half = fmul nsz float %sum, 0.5
  ret float %half
}

; CHECK-LABEL: {{^}}flushing_function:
define float @flushing_function(float %x, float %y) "denormal-fp-math-f32"="preserve-sign" {
  %sum = fadd nsz float %x, %y
  %half = fmul nsz float %sum, 0.5
  ret float %half
}
