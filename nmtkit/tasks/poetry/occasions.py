"""The occasions that a poem model is told of, and how a corpus poem shows its own."""

import re
from typing import NamedTuple


class Occasion(NamedTuple):
    title: str
    """A pattern that marks a title."""
    signs: str = ""
    """Words of which two mark a poem without such a title, as every 词 is."""
    is_festive: bool = True


OCCASIONS = {
    "mourning": Occasion("[挽哭悼]|^[伤吊]|哀[辞词]", is_festive=False),
    "birthday": Occasion(
        "^寿(?![州春昌阳安宁圣寺院])|寿(?:诗|$)|[为上贺祝]寿|生[日朝辰]|诞[日辰]|初度|庆[七八九]十",
        "寿 蟠桃 千岁 长生 称觞 初度 南极 椿 龟鹤 难老 不老 彩衣 萱 千秋 遐龄 朱颜 岁岁 生朝",
    ),
    "wedding": Occasion(
        "婚|催妆|花烛|娶|新妇|迎亲", "花烛 合卺 洞房 新婚 琴瑟 伉俪 催妆 比翼 连理 同心 偕老 佳偶 鸾凤 百年 姻缘"
    ),
    "new-year": Occasion(
        "元[日旦]|新[年岁正]|岁[旦朝日]|正[旦朝]|立春|春帖|除[夜夕]|守岁",
        "新年 新岁 新春 屠苏 爆竹 桃符 椒盘 迎春 春回 辞旧",
    ),
    "lanterns": Occasion("元[夕宵夜]|上元|灯夕|观灯", "元宵 元夕 鳌山 灯市 花灯 火树 灯火 箫鼓 三五"),
    "dragon-boats": Occasion("端[午阳]|重[午五]|竞渡", "端午 菖蒲 角黍 艾虎 龙舟 竞渡 彩丝 榴花"),
    "magpie-bridge": Occasion("七夕|乞巧", "七夕 鹊桥 牛女 乞巧 银河 双星 织女"),
    "mid-autumn": Occasion("中秋|八月十五", "中秋 冰轮 婵娟 广寒 桂影 团圆 清光"),
    "double-ninth": Occasion("重[阳九]|^九日", "重阳 茱萸 登高 黄花 东篱 落帽"),
    "success": Occasion("[及登擢]第|登科|赴[举试省]|鹿鸣|应举|状元", "金榜 折桂 蟾宫 龙门 鹏程 青云 题名 桂枝"),
    "congratulation": Occasion("^[贺庆]"),
    "thanks": Occasion("^谢"),
    "farewell": Occasion("^[送饯别]|[留赠送]别", is_festive=False),
    "longing": Occasion("^[寄忆怀]|相思", is_festive=False),
}


def occasion_of(title: str, text: str) -> str:
    """Empty for most poems."""
    by_title = (name for name, own in OCCASIONS.items() if re.search(own.title, title))
    by_signs = (name for name, own in OCCASIONS.items() if sum(sign in text for sign in own.signs.split()) > 1)
    return next(by_title, "") or next(by_signs, "")
