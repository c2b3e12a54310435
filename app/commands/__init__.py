"""The commands of `opys`. Each imports what it needs when it runs, so that all start fast."""
