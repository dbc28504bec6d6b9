"""The kept recordings, and a stored profile, give the same output as before in every format and command."""

import pytest
from support import outputs

ADVICE = """To see how, write the outputs of a build of the commit before and of this one, and compare them:
    JITSTACK_BUILD=OLD-BUILD tests/kept/digests.py write before; tests/kept/digests.py write after; diff -ru before after
If the change is meant, run `tests/kept/digests.py renew`, and say why in the commit."""


@pytest.mark.parametrize("name", outputs.NAMES)
def test_every_output_is_as_its_digest_says(name):
    expected = {output: digest for output, digest in outputs.stored_digests().items() if output.startswith(f"{name}/")}
    found = {output: outputs.digest(data) for output, data in outputs.make_outputs(name).items()}
    changed = sorted(output for output in expected | found if expected.get(output) != found.get(output))
    if changed:
        pytest.fail(f"These have changed, come or gone: {' '.join(changed)}\n{ADVICE}", pytrace=False)
