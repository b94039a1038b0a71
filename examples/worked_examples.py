"""Three textbook trees, each written out as a page: occupation, weather and watermelon."""

import json
from importlib.resources import files
from pathlib import Path

import polars as pl

import plumbtree as pt

# fmt: off
CHINESE = {
    "color": "色泽", "green": "青绿", "dark": "乌黑", "light": "浅白",
    "root": "根蒂", "curly": "蜷缩", "slightly_curly": "稍蜷", "straight": "硬挺",
    "sound": "敲声", "muffled": "浊响", "dull": "沉闷", "crisp": "清脆",
    "texture": "纹理", "clear": "清晰", "slightly_blurry": "稍糊", "blurry": "模糊",
    "navel": "脐部", "hollow": "凹陷", "slightly_hollow": "稍凹", "flat": "平坦",
    "touch": "触感", "hard": "硬滑", "soft": "软粘",
    "good": "类别", "yes": "好瓜", "no": "坏瓜",
}
# fmt: on


def table(name):
    """One of the tables that come with the conformance suite."""
    example = json.loads(
        (files("plumbtree_conformance") / f"data/examples/{name}.json").read_bytes()
    )
    return pl.DataFrame(example["rows"], example["columns"], orient="row")


def write(name, model, X, y):
    explanation = pt.explain(model.fit(X, y), X, y)
    Path(f"{name}.html").write_text(explanation.to_html(), encoding="utf-8")
    print(f"Wrote {name}.html")


people = table("occupation")
for target, kind in ("married", pt.DecisionTreeClassifier), ("age", pt.DecisionTreeRegressor):
    cart = kind(categorical_split="one_vs_rest")
    write(f"occupation_{target}", cart, people.select("occupation"), people[target])

weather = table("weather_nominal")
write("weather", pt.ID3Classifier(), weather.drop("play"), weather["play"])
write("weather_c45", pt.C45Classifier(), weather.drop("play"), weather["play"])

melons = table("watermelon_2").select(pl.all().replace(CHINESE)).rename(CHINESE, strict=False)
write("watermelon", pt.ID3Classifier(), melons.drop("类别"), melons["类别"])
