import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, GroupKFold

import locant


def test_a_grid_search_prefers_the_model_that_reads():
    posts = locant.synth(150, posts=2)
    truth = posts.select("lat", "lon").to_numpy()
    search = GridSearchCV(locant.Estimator(level="user"), {"kind": ["median", "pooled"]}, cv=GroupKFold(2))
    search.fit(posts.drop("lat", "lon"), truth, groups=posts["user_id"])
    assert search.best_params_ == {"kind": "pooled"}
    assert search.predict(["Hello from Madrid, Spain"]).tolist() == [pytest.approx([40.4, -3.7], abs=0.3)]


def test_labels_must_line_up():
    with pytest.raises(locant.LocantError, match="2 posts"):
        locant.Estimator().fit(["a", "b"], np.zeros((3, 2)))
