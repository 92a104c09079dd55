"""Lightning's loggers, a project's own, and test-tube."""

import pytest
from migrate.rewriting import leaves_todo, program, rewrites
from migrate.running_both import assert_same, toy

PARSER = "from test_tube import HyperOptArgumentParser\nparser = HyperOptArgumentParser(strategy='grid_search')\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("pl.loggers.WandbLogger('a', 'b', True, sync_step=False)", "WandbLogger('a', 'b', offline=True)"),
        ("pl.loggers.MLFlowLogger('a', uri)", "MLFlowLogger('a', tracking_uri=uri)"),
        ("pl.loggers.CometLogger(key, rest_api_key=other)", "CometLogger(api_key=key)"),
        ("pl.Trainer().logger.experiment[1].flush()", ".loggers[1].experiment.flush()"),
        ("trainer = pl.Trainer(logger=[a, b])\ntrainer.logger.save()", "for logger in trainer.loggers: logger.save()"),
        ("isinstance(trainer.logger, pl.loggers.LoggerCollection)", "len(trainer.loggers) > 1"),
        ("make('pytorch_lightning.loggers.TestTubeLogger')", "lightning.pytorch.loggers.TensorBoardLogger"),
        ("from test_tube import Experiment\nExperiment(save_dir='a').argparse(args)", "TubeExperiment(save_dir='a')"),
        (f"{PARSER}parser.opt_list('--a', default=1, options=[1, 2], tunable=True)", "add_argument('--a', default=1)"),
    ],
)
def test_a_logger_is_called_in_lightning_2s_way(old, new):
    rewrites(program(script=old), new, without=["test_tube"], release="1.2.10")


def test_a_loggers_parameters_get_the_names_by_which_lightning_2_passes_them():
    mine = "class Mine(pl.logging.LightningLoggerBase):\n    def log_metrics(self, metrics, step_num): print(step_num)"
    rewrites(program(script=mine), "(self, metrics, step): print(step)", "def log_hyperparams", release="0.5.3.2")


@pytest.mark.slow
def test_a_configured_logger_still_takes_an_option_that_is_gone(forks, tmp_path):
    script = """
    import importlib, yaml
    options = yaml.safe_load(open("logger.yaml"))
    module, _, name = options.pop("_target_").rpartition(".")
    note(getattr(importlib.import_module(module), name)(**options).save_dir)
    """
    config = "_target_: pytorch_lightning.loggers.TensorBoardLogger\nsave_dir: out\nagg_key_funcs: null\n"
    assert_same(forks, tmp_path, "1.6.5", toy("1.6.5", script), {"logger.yaml": config})


def test_a_search_of_test_tubes_gets_a_todo():
    leaves_todo(program(script=f"{PARSER}parser.parse_args().trials(3)"), "LC404", "HyperOptArgumentParser")


@pytest.mark.slow
def test_a_logger_of_the_projects_own_and_an_experiment_still_get_their_values(forks, tmp_path):
    script = """
    class Mine(pl.loggers.LightningLoggerBase):
        experiment = None

        def log_hyperparams(self, params):
            note(self._flatten_dict({"a": {"b": 1}}))

        def log_metrics(self, metrics, step=None):
            if "val_loss" in metrics:
                note(metrics["val_loss"])

        def finalize(self, status):
            self.close()

    Mine().log_hyperparams({})
    tube = pl.loggers.TestTubeLogger("out", debug=False)
    tube.experiment.tag({"a": 1})
    tube.experiment.log({"b": 2.0}, global_step=0)
    tube.experiment.add_scalar("c", 3.0, 0)
    note(tube.experiment.get_data_path(tube.name, tube.experiment.version))
    mine = Mine()
    mine.log_hyperparams = lambda *_: None
    TRAINER(max_epochs=2, logger=mine).fit(model)
    """
    assert_same(forks, tmp_path, "0.9.0", toy("0.9.0", script))
