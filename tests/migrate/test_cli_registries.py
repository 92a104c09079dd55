"""The decorators that gave a class its short name on the command line."""

from migrate.rewriting import leaves_todo, program, rewrites


def test_a_registrys_decorator_goes_with_its_import():
    script = """
    from pytorch_lightning.utilities.cli import MODEL_REGISTRY, LightningCLI

    @MODEL_REGISTRY
    class Large(Model):
        pass

    LightningCLI()
    """
    rewrites(program(script=script), "class Large(Model):", without=["MODEL_REGISTRY"], release="1.5.10")


def test_a_registry_that_is_called_is_told_to_give_way_to_an_import():
    text = program(script="from pytorch_lightning.utilities.cli import MODEL_REGISTRY\nMODEL_REGISTRY(Model)")
    leaves_todo(text, "LC401", "an import of the class", "1.5.10")
