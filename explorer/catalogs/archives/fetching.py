"""Fetching whatever a name stands for: a survey, or else the Gaia cone around a cluster."""

from typing import NamedTuple

from explorer.catalogs.archives.fetched import Cone, cone_called
from explorer.catalogs.archives.gaia import fetch_cone
from explorer.catalogs.archives.survey_files import fetch_survey
from explorer.catalogs.archives.surveys import SURVEYS, Survey, cache_folder
from explorer.core.errors import InputError
from explorer.runtime.progress import Steps


class Fetched(NamedTuple):
    """What is now in the cache, and sentences about it for the user."""

    data: Survey | Cone
    notes: list[str]


def fetch(name: str, radius: float | None = None) -> Steps[Fetched]:
    """`radius` is a cone's, in degrees. Nothing is contacted if the cache has it all."""
    survey = SURVEYS.get(name.strip().casefold())
    if survey and radius is not None:
        raise InputError(f"{survey.name} is a whole survey; a radius is for a cluster's name.")
    try:
        if survey:
            return Fetched(survey, (yield from fetch_survey(survey)))
        cone = cone_called(name)
        return Fetched(cone, (yield from fetch_cone(cone, name, radius)))
    except OSError as error:
        raise InputError(f"Cannot write to {cache_folder()}: {error.strerror or error}.") from error
