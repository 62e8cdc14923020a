; MIRFOLD_SAVE takes a plain name, and lists the functions if it matches none.
; RUN: rm -rf %t && mkdir %t && cd %t
; RUN: env MIRFOLD_SAVE=mix %llc -mcpu=gfx900 -filetype=null %s
; RUN: ls | FileCheck-22 %s --check-prefix=SAVED --implicit-check-not=mir
; SAVED: _ZN2ns3mixILi19EEEvv.first.gfx900.mir
; SAVED: _ZN2ns3mixILi19EEEvv.second.gfx900.mir
; RUN: env MIRFOLD_SAVE=ix %llc -mcpu=gfx900 -filetype=null %s 2>&1 | FileCheck-22 %s --check-prefix=NONE
; NONE: MIRFOLD_SAVE=ix{{.*}} its functions are ns::mix<19>, remix

define void @_ZN2ns3mixILi19EEEvv() {
  ret void
}

define void @_Z5remixv() {
  ret void
}
