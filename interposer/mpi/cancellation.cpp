// A thread that is cancelled, or calls pthread_exit, is unwound from wherever it is. C++ ends the process if
// that is in a noexcept function, or between two calls. So the linker sends our frames here, and they are
// passed like those of C. They hold no lock then, and the end of the thread ends its open call.

#include <unwind.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" _Unwind_Reason_Code __real___gxx_personality_v0(int, _Unwind_Action, _Unwind_Exception_Class,
                                                           _Unwind_Exception*, _Unwind_Context*);

extern "C" _Unwind_Reason_Code __wrap___gxx_personality_v0(int version, _Unwind_Action actions,
                                                           _Unwind_Exception_Class language,
                                                           _Unwind_Exception* exception,
                                                           _Unwind_Context* frame) {
  if ((actions & _UA_FORCE_UNWIND) != 0) return _URC_CONTINUE_UNWIND;
  return __real___gxx_personality_v0(version, actions, language, exception, frame);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
