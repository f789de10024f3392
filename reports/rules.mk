# The page's styles and modules, as the head of an HTML file that document.c embeds.
PAGE_SOURCES := $(shell find reports/html/page)

$(BUILD)/generated/page-head.html: reports/html/embed.py $(PAGE_SOURCES)
	@mkdir -p $(@D)
	$(PYTHON) -B $< reports/html/page > $@

PAGE_OBJECTS := $(call objects_of_every_build,reports/html/document.c)
$(PAGE_OBJECTS): $(BUILD)/generated/page-head.html
$(PAGE_OBJECTS): PTS_CFLAGS += -Wa,-I$(BUILD)/generated
