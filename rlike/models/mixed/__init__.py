"""Mixed models: lme4 with the tests of lmerTest."""
