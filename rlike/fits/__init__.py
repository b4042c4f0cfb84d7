"""The protocol that every model follows, and the verbs that need nothing more."""
