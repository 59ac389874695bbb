/* Tells `memslope watch` where a program's steps end. There is nothing to link, and without memslope
 * the calls do nothing. For C99 and C++. */
#ifndef MEMSLOPE_STEP_H
#define MEMSLOPE_STEP_H

#include <stdint.h> /* NOLINT(modernize-deprecated-headers) */

#ifdef __cplusplus
extern "C" {
#endif

/* The preloaded probe defines these; without it they are null. */
void memslope_step(void) __attribute__((weak));
void memslope_device(uint64_t allocated, uint64_t reserved) __attribute__((weak));
void memslope_pinned(uint64_t in_use) __attribute__((weak));
void memslope_enter_phase(const char* name) __attribute__((weak));
void memslope_leave_phase(const char* name) __attribute__((weak));

#ifdef __cplusplus
}
#endif

#define memslope_step() (memslope_step ? memslope_step() : (void)0)
#define memslope_device(allocated, reserved) \
  (memslope_device ? memslope_device(allocated, reserved) : (void)0)
#define memslope_pinned(in_use) (memslope_pinned ? memslope_pinned(in_use) : (void)0)
#define memslope_enter_phase(name) (memslope_enter_phase ? memslope_enter_phase(name) : (void)0)
#define memslope_leave_phase(name) (memslope_leave_phase ? memslope_leave_phase(name) : (void)0)

#endif
