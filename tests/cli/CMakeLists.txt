# The commands are tested through the real program, in ../e2e.
