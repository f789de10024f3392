# The schema, as the bytes of a C array.
$(BUILD)/generated/schema.inc: userspace/merge/schema.sql
	@mkdir -p $(@D)
	$(call as_bytes,$<) > $@

$(call objects_of_every_build,userspace/merge/build.c): $(BUILD)/generated/schema.inc

$(BUILD)/generated/columns.inc: userspace/merge/describe_columns.py docs/tables.md
	@mkdir -p $(@D)
	$(PYTHON) -B $^ > $@

$(call objects_of_every_build,userspace/merge/columns_table.c): $(BUILD)/generated/columns.inc
