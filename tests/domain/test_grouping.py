import pytest

from regdesk.domain.task import TUMOR_GROUP
from regdesk.intake.registry.grouping_table import load_grouping

CASES = """
    C619 8140/3 GU, C679 8130/2 GU, C649 8960/3 GU, C629 9061/3 GU, C187 8140/3 GI, C181 8243/3 GI, C504 8500/2 BR,
    C509 9020/3 BR, C341 8041/3 LU, C343 8240/3 LU, C482 9050/3 LU, C379 8581/1 LU, C693 8720/3 ME, C443 8742/2 ME,
    C541 8980/3 GY, C482 8461/3 GY, C589 9100/3 GY, C711 9680/3 LY, C421 9732/3 LY, C770 9823/3 LY, C421 9823/3 LK,
    C421 9989/3 LK, C499 9930/3 LK, C739 8510/3 HN, C019 8070/3 HN, C163 8936/1 SA, C542 8890/3 SA, C447 9140/3 SA,
    C172 8240/3 NE, C443 8247/3 NE, C741 8700/0 NE, C679 8041/3 NE, C443 8090/3 SK, C700 9530/0 CNS, C751 8272/0 CNS,
    C724 9560/0 CNS, C809 8140/3 OTHER, C740 8370/3 OTHER, C649 9500/3 OTHER, C381 9061/3 OTHER, C187 8210/0 NONE,
    C421 9765/1 NONE, C445 8720/0 NONE, C569 8442/1 GY
"""


@pytest.mark.parametrize(("site", "morphology", "group"), [case.split() for case in CASES.split(",")])
def test_the_bundled_table_follows_the_definitions_of_the_groups(site, morphology, group):
    assert load_grouping().group(site, *map(int, morphology.split("/"))) == group


def test_the_bundled_table_uses_the_models_groups():
    assert {rule.group for rule in load_grouping().rules} == set(TUMOR_GROUP.classes)
