PREFIX ?= /usr/local

.PHONY: install uninstall deb

# Under sudo, the user's own build is installed: root has neither their Go nor their cache.
install: $(if $(and $(SUDO_USER),$(wildcard bin/hri_bridge)),,build)
	packaging/files install '$(PREFIX)' '$(DESTDIR)'

uninstall:
	packaging/files uninstall '$(PREFIX)' '$(DESTDIR)'

deb: build
	@scripts/need deb
	packaging/deb '$(VERSION)'
