# Each file in rules/ becomes an item of a C array: its name, and its text.
FINDING_RULES := $(sort $(wildcard userspace/analysis/rules/*.sql))

$(BUILD)/generated/rules.inc: $(FINDING_RULES) userspace/analysis/rules
	@mkdir -p $(@D)
	for rule in $(FINDING_RULES); do \
		echo "{ \"$$(basename $$rule .sql)\", (const unsigned char[]){"; \
		$(call as_bytes,$$rule); \
		echo '0 } },'; \
	done > $@

$(BUILD)/generated/findings.inc: $(addprefix userspace/analysis/,findings.sql cpu_waits.sql \
		evictions.sql network.sql uneven_work.sql)
	@mkdir -p $(@D)
	$(call as_bytes,$^) > $@

$(BUILD)/generated/gains.inc: userspace/analysis/gains.sql
	@mkdir -p $(@D)
	$(call as_bytes,$^) > $@

$(call objects_of_every_build,userspace/analysis/findings.c): \
	$(addprefix $(BUILD)/generated/,rules.inc findings.inc gains.inc)
