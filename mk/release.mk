# Man pages, completions and docs for make install; make dist; make deb.

GENERATED := $(BUILD)/share
COMPLETIONS := $(addprefix $(GENERATED)/,bash/flamefold zsh/_flamefold fish/flamefold.fish)

# Made with the rest, so that `sudo make install` leaves nothing of root's in the build.
all: $(COMPLETIONS) $(GENERATED)/man/flamefold.1

$(COMPLETIONS): $(BUILD)/flamefold
	$(Q)mkdir -p $(@D) && $< completion $(notdir $(@D)) >$@

# One page for each command that --help lists.
$(GENERATED)/man/flamefold.1: $(BUILD)/flamefold
	$(Q)rm -rf $(@D) && mkdir -p $(@D) && $< manual >$@
	$(Q)for command in $$(sed -n 's/^\.BR flamefold\\-\([a-z]*\) .*/\1/p' $@); do \
		$< manual $$command >$(@D)/flamefold-$$command.1 || exit; done

$(eval $(call installs,$(GENERATED)/bash/flamefold,share/bash-completion/completions,644))
$(eval $(call installs,$(GENERATED)/zsh/_flamefold,share/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions),644))
$(eval $(call installs,$(GENERATED)/fish/flamefold.fish,share/fish/vendor_completions.d,644))
$(eval $(call installs,$(wildcard packaging/fleet/*-*),share/flamefold/fleet,755))
$(eval $(call installs,README.md LICENSE,share/doc/flamefold,644))
$(eval $(call installs,$(wildcard docs/*.md),share/doc/flamefold/docs,644))
$(eval $(call installs,$(wildcard docs/images/*),share/doc/flamefold/docs/images,644))

install:: $(GENERATED)/man/flamefold.1
	$(Q)install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/man/man1" $(GENERATED)/man/*.1
uninstall::
	$(Q)rm -f "$(DESTDIR)$(PREFIX)"/share/man/man1/flamefold.1 "$(DESTDIR)$(PREFIX)"/share/man/man1/flamefold-*.1

.PHONY: dist deb test-release test-spark
dist:
	$(Q)mkdir -p $(BUILD) && git archive --prefix=flamefold-$(VERSION)/ -o $(BUILD)/flamefold-$(VERSION).tar.gz HEAD
	@echo $(BUILD)/flamefold-$(VERSION).tar.gz

deb: all
	$(Q)rm -rf $(BUILD)/deb
	@$(MAKE) install PREFIX=/usr DESTDIR="$(abspath $(BUILD))/deb/root"
	$(Q)packaging/make-deb $(BUILD) $(VERSION)

# These two are slow, or need much that nothing else does, so make test leaves them out.
test-release: all
	FF_BUILD="$(abspath $(BUILD))" bats tests/release

test-spark: all
	FF_BUILD="$(abspath $(BUILD))" bats tests/fleet
