# Installing, packaging, the demo's solver and the checks. docs/install.md describes them.

PREFIX ?= /usr/local

.PHONY: install dist test lint

# The programs find each other by relative paths, so the installed tree can be moved. The path
# reaches the shell as a variable, which keeps its spaces and quotes.
install: export TARGET = $(DESTDIR)$(PREFIX)
install: all
	install -D -t "$$TARGET/bin" $(BUILD)/bin/ptsample
	install -D -t "$$TARGET/lib/ptsample" $(PRIVATE)/ptsample-*
	install -D -m 644 -t "$$TARGET/lib/ptsample" $(PRIVATE)/*.so
	install -D -m 644 -t "$$TARGET/lib/ptsample/groups" $(PRIVATE)/groups/*.ini
	install -D -m 644 -t "$$TARGET/include" $(BUILD)/include/ptsample.h $(BUILD)/include/ptsample.f90
	install -D -m 644 -t "$$TARGET/share/man/man1" docs/ptsample.1
	install -D -m 644 -t "$$TARGET/share/doc/ptsample" README.md LICENSE
	install -D -m 644 -t "$$TARGET/share/doc/ptsample/docs" docs/*.md docs/*.png

VERSION = $(shell sed -n 's/.*PTS_VERSION "\(.*\)"/\1/p' userspace/base/version.h)
DIST_NAME = ptsample-$(VERSION)-linux-$(shell uname -m)
DIST_BUILD := $(BUILD)/dist
DIST_TREE = $(DIST_BUILD)/$(DIST_NAME)
DIST_SOURCES := Makefile README.md LICENSE bpf docs mpi-shim reports scripts symbolizer tests \
	userspace
# In link order. libdw reads compressed files, hence lzma and bz2.
DIST_STATIC := -lbpf -ldw -lelf -lsqlite3 -ljansson -lhwloc -lpfm -linih -liberty -lzstd -llzma -lbz2 -lz
DIST_OTF2 = $(filter-out -lm,$(filter -l%,$(OTF2_LIBRARIES)))
DIST_CURSES = $(if $(HAS_CURSES),$(filter-out -ldl,$(shell $(PKG_CONFIG) --static --libs-only-l ncursesw)))
# hwloc needs libudev, which has no static form, only to find devices. We never ask it to.
DIST_UNUSED := -u pts_no_udev $(foreach name,new unref device_unref device_get_property_value \
	device_new_from_subsystem_sysname,-Xlinker --defsym=udev_$(name)=pts_no_udev)
DIST_LIBRARIES := $(DIST_UNUSED) -static-libgcc -Wl,--as-needed,-Bstatic $(DIST_STATIC) \
	-Wl,-Bdynamic -lZydis -lm -ldl -pthread
# Zydis has no static form either. The tarball has a copy; the privileged loader looks for none.
DIST_ZYDIS = $(shell $(CC) -print-file-name=libZydis.so)
DIST_ZYDIS_NAME = $(shell objdump -p $(DIST_ZYDIS) | sed -n 's/ *SONAME *//p')
ifdef CARRIES_ZYDIS
$(PRIVATE)/ptsample-agent: override LDFLAGS += -Xlinker -rpath='$$ORIGIN'
$(BUILD)/bin/ptsample: override LDFLAGS += -Xlinker -rpath='$$ORIGIN/../lib/ptsample'
endif
ARCHIVE := tar --owner=0 --group=0 --sort=name --exclude=__pycache__ --exclude=node_modules -cz

# Links the usual objects anew each time: make does not know the static libraries, which may change.
dist: all
	rm -rf $(DIST_BUILD)
	mkdir -p $(DIST_BUILD)
	cp -a $(addprefix $(BUILD)/,generated obj shim) $(DIST_BUILD)
	$(MAKE) install BUILD=$(DIST_BUILD) LIBRARIES='$(DIST_LIBRARIES)' DESTDIR= PREFIX=$(DIST_TREE) \
		CARRIES_ZYDIS=1 OTF2_LIBRARIES='-Wl,-Bstatic $(DIST_OTF2) -Wl,-Bdynamic' \
		CURSES_LIBRARIES='-Wl,-Bstatic $(DIST_CURSES) -Wl,-Bdynamic'
	install -m 644 $(DIST_ZYDIS) $(DIST_TREE)/lib/ptsample/$(DIST_ZYDIS_NAME)
	scripts/notices $(DIST_TREE)/share/doc/ptsample/licences $(DIST_STATIC) $(DIST_OTF2) \
		$(DIST_CURSES)
	$(ARCHIVE) -f $(DIST_TREE)/share/doc/ptsample/source.tar.gz \
		--transform 's,^,ptsample-$(VERSION)/,' $(DIST_SOURCES)
	$(ARCHIVE) -f $(BUILD)/$(DIST_NAME).tar.gz -C $(DIST_BUILD) $(DIST_NAME)
	@echo "Wrote $(BUILD)/$(DIST_NAME).tar.gz"

$(BUILD)/demo/solver: tests/workloads/solver.c
	@mkdir -p $(@D)
	$(or $(MPICC),mpicc) -O2 -g $(WARNINGS) $< -o $@

test lint:
	+BUILD=$(BUILD) scripts/$@

# make tidy/FILE runs clang-tidy on one C file with the flags that it is built with. The analyzer
# follows each function as far as in its own shallow mode, which takes a third of the time.
TIDY := clang-tidy --quiet $(addprefix --extra-arg=,-Xclang -analyzer-config -Xclang max-nodes=75000)
tidy/%: TIDY_FLAGS = $(PTS_CFLAGS)
tidy/bpf/%: TIDY_FLAGS = $(BPF_CFLAGS)
tidy/tests/workloads/%: TIDY_FLAGS = $(WARNINGS) -D_GNU_SOURCE= -I. -Impi-shim/include \
	$(MPI_CFLAGS_$(firstword $(SHIM_ABIS)))
tidy/%: % | all
	$(TIDY) $< -- $(TIDY_FLAGS)
tidy/mpi-shim/abi/%: mpi-shim/abi/% | all
	$(foreach abi,$(SHIM_ABIS),$(TIDY) $< -- $(TIDY_FLAGS) $(MPI_CFLAGS_$(abi)) &&) true
