"""What a Release does beside holding its behaviours."""

import copy
import pickle
from dataclasses import replace

from compat.releases import find_release


def test_a_pickled_or_copied_release_is_the_same_object():
    release = find_release("1.5.0rc1")
    assert pickle.loads(pickle.dumps(release)) is release
    assert copy.deepcopy(release) is release
    assert b"first_epoch" not in pickle.dumps(release)


def test_a_changed_release_is_pickled_with_its_changes():
    loaded = pickle.loads(pickle.dumps(replace(find_release("0.9.0"), first_epoch=7)))
    assert (loaded.version, loaded.first_epoch, find_release("0.9.0").first_epoch) == ("0.9.0", 7, 0)


def test_runs_before_follows_the_order_of_a_fit():
    assert find_release("1.1.8").runs_before("on_epoch_end", "on_train_epoch_end")
    assert find_release("1.2.10").runs_before("on_train_epoch_end", "on_epoch_end")
    assert not find_release("1.2.10").runs_before("on_epoch_end", "on_train_epoch_end")
    assert not find_release("1.2.10").runs_before("training_epoch_end", "on_epoch_end")  # validation's does not count
    assert not find_release("0.7.6").runs_before("on_fit_start", "training_step")
