import numpy as np
import pytest
import torch
from torch import nn

from locant.errors import LocantError
from locant.nets.devices import choose_device, seeded
from locant.nets.training import Plan, Task, train

TARGETS = torch.linspace(-1, 1, 20)


def make_task(scores=None, interrupt_at=None):
    """Learn a number for each of 20 ids, with dropout, a sparse optimiser and a dense one."""
    with seeded(0):
        network = nn.Sequential(nn.Embedding(20, 8, sparse=True), nn.Dropout(0.1), nn.Linear(8, 1))

    def batches(generator, epoch):
        for number, rows in enumerate(np.array_split(generator.permutation(20), 4)):
            if (epoch, number) == (interrupt_at, 2):
                raise KeyboardInterrupt
            yield torch.from_numpy(rows)

    def loss(rows):
        return (network(rows)[:, 0] - TARGETS[rows]).square().mean()

    return Task(
        network=network,
        optimisers=[
            torch.optim.SparseAdam(network[0].parameters(), 0.03),
            torch.optim.Adam(network[2].parameters(), 0.03),
        ],
        batches=batches,
        loss=loss,
        dev_score=(lambda: scores.pop(0)) if scores else (lambda: -loss(torch.arange(20))),
        max_gradient=1.0,
    )


def weights(task):
    return torch.cat([weight.detach().flatten() for weight in task.network.parameters()])


def trained(task=None, **plan):
    task = task or make_task()
    return train(task, Plan(**{"epochs": 6, "patience": 6} | plan)), weights(task)


def test_it_learns_and_the_seed_decides_the_model():
    history, first = trained(epochs=20)
    assert max(history.scores) > -0.1 > history.scores[0]
    assert torch.equal(first, trained(epochs=20)[1])
    assert not torch.equal(first, trained(epochs=20, seed=1)[1])


def test_torch_is_left_as_it_was():
    before = torch.get_rng_state()
    trained()
    assert torch.equal(before, torch.get_rng_state())


def test_it_stops_early_with_the_best_epoch():
    history, kept = trained(make_task([1, 3, float("nan"), 2, 9]), patience=2)
    assert (history.best_epoch, len(history.scores)) == (2, 4)
    assert torch.equal(kept, trained(make_task([1, 2]), epochs=2)[1])


def test_ctrl_c_keeps_the_best_so_far_and_a_resumed_run_equals_an_unbroken_one(tmp_path):
    checkpoint = tmp_path / "run" / "network.npz"
    history, kept = trained(make_task(interrupt_at=3), checkpoint=checkpoint)
    assert history.interrupted
    assert torch.equal(kept, trained(epochs=3)[1])

    # This task could not get through its first epoch, so it must really resume.
    resumed, resumed_weights = trained(make_task(interrupt_at=0), checkpoint=checkpoint, resume=True)
    unbroken, unbroken_weights = trained()
    assert resumed.scores == unbroken.scores
    assert torch.equal(resumed_weights, unbroken_weights)


def test_ctrl_c_in_the_first_epoch_has_nothing_to_keep():
    with pytest.raises(KeyboardInterrupt):
        trained(make_task(interrupt_at=0))


def test_a_foreign_or_damaged_checkpoint_is_refused(tmp_path):
    checkpoint = tmp_path / "network.npz"
    trained(epochs=1, checkpoint=checkpoint, identity="one")
    with pytest.raises(LocantError, match="other data or settings"):
        trained(checkpoint=checkpoint, resume=True, identity="another")
    checkpoint.write_bytes(checkpoint.read_bytes()[:200])
    with pytest.raises(LocantError, match="damaged"):
        trained(checkpoint=checkpoint, resume=True, identity="one")


def test_divergence_and_missing_devices_are_named():
    with pytest.raises(LocantError, match="diverged"):
        trained(make_task([float("nan")] * 6))
    with pytest.raises(LocantError, match="no device 'cuda:99'"):
        choose_device("cuda:99")
