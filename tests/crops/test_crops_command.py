import etmap


def test_all_crops_are_listed(cli):
    run = cli("crops")
    assert run.code == 0
    assert all(f"  {name} " in run.out for name in etmap.list_crops()["crop"])


def test_one_crop_shows_every_set_of_stage_lengths(cli):
    lines = [" ".join(line.split()) for line in cli("crops", "Sweet", "corn").out.splitlines()]
    assert lines[0] == "sweet maize: Kc ini 0.30, mid 1.15, end 1.05; height 1.5 m"
    assert "March Philippines 20 20 30 10 80" in lines
    assert "no stage lengths" in cli("crops", "parsnip").out


def test_a_near_miss_gets_a_suggestion(cli):
    run = cli("crops", "sorgum")
    assert run.code == 1
    assert "Did you mean sorghum" in run.err


def test_the_table_in_python():
    sources = etmap.list_crops().set_index("crop")["source"]
    assert sources["garlic"].eq("FAO-56").all()
    assert "from memory" in sources["mango"]
    assert list(etmap.list_crops("paddy")["days"]) == [150, 180]
