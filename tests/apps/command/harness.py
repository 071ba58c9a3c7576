"""Runs the qpnc that $QPNC names, in a folder of each test's own."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
QPNC = str(Path(os.environ["QPNC"]).resolve())
BELL = str(ROOT / "examples/bell.qpn")


class About:
    """A number that is wanted to some digits, however small it is."""

    def __init__(self, value, relative=1e-6):
        self.value, self.relative = value, relative


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="qpn test ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def qpnc(self, *arguments, status=0, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        done = subprocess.run([QPNC, *arguments], cwd=self.folder, text=True, timeout=300, check=False, **options)
        self.assertEqual(done.returncode, status, done.stderr or done.stdout)
        return done

    def report(self, *arguments, status=0):
        return json.loads(self.qpnc(*arguments, "--format", "json", status=status).stdout)

    def assert_near(self, got, wanted):
        if isinstance(wanted, dict):
            for key, value in wanted.items():
                self.assert_near(got[key], value)
        elif isinstance(wanted, list):
            self.assertEqual(len(got), len(wanted))
            for pair in zip(got, wanted, strict=True):
                self.assert_near(*pair)
        elif isinstance(wanted, About):
            self.assertAlmostEqual(got, wanted.value, delta=wanted.relative * abs(wanted.value))
        elif wanted is None or isinstance(wanted, str):
            self.assertEqual(got, wanted)
        else:
            number = complex(got["re"], got["im"]) if isinstance(got, dict) else got
            self.assertAlmostEqual(number, wanted, delta=1e-8 * abs(wanted) + 1e-12)
