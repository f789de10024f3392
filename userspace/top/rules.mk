# ncurses is optional: without it, top has only --once.
HAS_CURSES := $(shell $(PKG_CONFIG) --exists ncursesw && echo yes)

ifeq ($(HAS_CURSES),yes)
CURSES_LIBRARIES := $(shell $(PKG_CONFIG) --libs ncursesw)
# With _GNU_SOURCE, its own choice of a standard would be a second definition.
CURSES_CFLAGS := -DNCURSES_WIDECHAR=1 $(shell $(PKG_CONFIG) --cflags-only-I ncursesw)
CURSES_OBJECTS := $(call objects,$(wildcard userspace/top/curses/*.c))
$(CURSES_OBJECTS): PTS_CFLAGS += $(CURSES_CFLAGS)
tidy/userspace/top/curses/%: PTS_CFLAGS += $(CURSES_CFLAGS)

all: $(PRIVATE)/ptsample-top
$(PRIVATE)/ptsample-top: $(call objects,userspace/top/main.c) $(CURSES_OBJECTS) $(CORE)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(CURSES_LIBRARIES) $(LIBRARIES) -o $@
endif
