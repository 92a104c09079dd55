"""Command-line flags that reach the Trainer or a data module."""

import pytest
from migrate.rewriting import (
    DATA,
    VALIDATES,
    migrate,
    program,
    rewrites,
)

FLAGGED = """
parser = argparse.ArgumentParser()
{}
args = parser.parse_args()
trainer = pl.Trainer.from_argparse_args(args)
trainer.fit(Model())
"""


def test_a_scripts_own_flags_reach_the_trainer():
    script = """
    parser.add_argument("--gradient_clip_val", type=float, default=0.5)
    parser.add_argument("--strategy")
    args = parser.parse_args()
    pl.Trainer.from_argparse_args(args, max_epochs=2)
    """
    rewrites(
        program(script=script), "gradient_clip_val=args.gradient_clip_val, max_epochs=2", without=["args.strategy"]
    )


def test_the_trainers_flags_keep_their_old_names():
    script = "parser = pl.Trainer.add_argparse_args(parser)\npl.Trainer.from_argparse_args(parser.parse_args())"
    declared = 'parser.add_argument("--row_log_interval", type=int, default=50)'
    rewrites(program(script=script), declared, "args = parser.parse_args()", "log_every_n_steps=args.row_log_interval")


@pytest.mark.parametrize("release", ["1.3.8", "1.9.5"])
def test_the_trainers_flags_join_the_parser_that_was_given(release):
    rewrites(
        program(VALIDATES, FLAGGED.format("pl.Trainer.add_argparse_args(parser)")),
        "add_trainer_arguments(parser) args =",
        '"--accelerator"',
        "trainer.fit(Model(), ckpt_path=args.resume_from_checkpoint)",
        release=release,
    )


def test_a_flag_for_resuming_that_cannot_reach_the_fit_is_named():
    script = FLAGGED.format("parser = pl.Trainer.add_argparse_args(parser)").replace(
        "trainer.fit(Model())", "run(trainer)"
    )
    result, after = migrate(program(VALIDATES, script), "1.5.10")
    assert "resume_from_checkpoint" not in after
    assert any("refuses --resume_from_checkpoint" in note for note in result.notes)


def test_a_data_module_gets_the_helpers_that_it_inherited():
    script = DATA.format("pass") + "parser = Data.add_argparse_args(parser)\ndata = Data.from_argparse_args(args)"
    after = rewrites(program(script=script), 'parser.add_argument("--rows", type=int, default=12)', release="1.7.7")
    assert '"--hparams"' not in after
