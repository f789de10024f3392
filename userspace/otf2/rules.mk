# OTF2 is optional. Version 3 changed the functions that write definitions.
HAS_OTF2 := $(shell $(PKG_CONFIG) --atleast-version=3 otf2 && echo yes)

ifeq ($(HAS_OTF2),yes)
OTF2_LIBRARIES := $(shell $(PKG_CONFIG) --libs otf2)
OTF2_OBJECTS := $(call objects,$(wildcard reports/export/otf2/*.c))
$(OTF2_OBJECTS): PTS_CFLAGS += $(shell $(PKG_CONFIG) --cflags otf2)

all: $(PRIVATE)/ptsample-otf2
$(PRIVATE)/ptsample-otf2: $(call objects,userspace/otf2/main.c) $(OTF2_OBJECTS) $(CORE)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(OTF2_LIBRARIES) $(LIBRARIES) -o $@
endif
