"""What the service takes and gives. The OpenAPI schema is made from these."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from locant.belief.top import MOST_CITIES
from locant.posts.cells import without_surrogates
from locant.posts.subjects import Level

MOST_POSTS = 1000
MOST_BYTES = 2_000_000


def _text(value: Any) -> Any:
    """Clients send ids and times as numbers, and posts with an emoji cut in half."""
    if type(value) in (int, float):
        return str(value)
    return without_surrogates(value) if isinstance(value, str) else value


Text = Annotated[str, BeforeValidator(_text)]


class Post(BaseModel):
    """A row of locant's table. Every field is optional, and geotags are never read."""

    # A misspelt field would otherwise be lost evidence that nobody notices.
    model_config = ConfigDict(extra="forbid")

    post_id: Text | None = None
    user_id: Text | None = None
    handle: Text | None = None
    text: Text | None = None
    created_at: Text | None = None
    lang: Text | None = None
    location: Text | None = None
    description: Text | None = None
    timezone: Text | None = None
    lat: float | None = None
    lon: float | None = None
    is_repost: bool | None = None
    mentions: list[Text] | None = None
    geotag: Text | None = None


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")

    posts: list[Post] = Field(
        min_length=1, max_length=MOST_POSTS, examples=[[{"text": "Tram 28 again", "location": "Lisboa"}]]
    )
    level: Level | None = Field(
        default=None, description="Answer for each user or each post. By default, the model's own."
    )
    top: int = Field(default=0, ge=0, le=MOST_CITIES, description="Add this many of the likeliest cities.")
    explain: bool = Field(default=False, description="Add the evidence that moved each answer most.")


class City(BaseModel):
    city: str
    region: str | None
    country: str
    geonameid: int
    probability: float


class Reason(BaseModel):
    kind: str
    piece: str
    weight: float


class Prediction(BaseModel):
    id: str
    lat: float
    lon: float
    city: str | None
    region: str | None
    country: str
    geonameid: int | None
    p161: float = Field(description="The probability that the truth is within 161 km of the point.")
    radius90_km: float = Field(description="The radius around the point that holds the truth 90% of the time.")
    evidence: str = Field(description="The kinds of evidence that were found, joined by commas.")
    top: list[City] | None = None
    explanation: list[Reason] | None = None


class Answer(BaseModel):
    predictions: list[Prediction]


class Health(BaseModel):
    status: str
    kind: str
    level: Level
    explains: bool


class Problem(BaseModel):
    detail: str
