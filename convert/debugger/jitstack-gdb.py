"""Mixed stacks in gdb: source "$(jitstack path gdb)". What gdb sources shares one namespace, so this only imports."""

import importlib
import os
import sys

sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
importlib.import_module("jitstack_gdb")
