"""Everyday forms for the variant characters of old editions, which OpenCC leaves alone."""

import re

from nmtkit.text.chinese import simplified

# Each variant, then its everyday form.
_PAIRS = """
隠隐 疎疏 踈疏 簷檐 櫩檐 秪只 秖只 鴈雁 鬰郁 髪发 頼赖 慙惭 徧遍 浄净 劒剑 粧妆 鶑莺 鸎莺 鬭斗 鬬斗 媿愧 蘂蕊 猨猿 髙高
珮佩 僊仙 臯皋 巵卮 鼇鳌 櫂棹 煖暖 嬾懒 牋笺 賸剩 馿驴 歛敛 覩睹 罇樽 槃盘 隣邻 寛宽 妬妒 彊强 懽欢 驩欢 俛俯 祐佑 隄堤
餠饼 懃勤 斾旆 𬬻炉 褭袅 慇殷 椀碗 盌碗 鳯凤 筯箸 峩峨 鉏锄 堦阶 閙闹 檝楫 敧欹 毬球 缾瓶 怱匆 畧略 髣仿 髴佛 珪圭 燄焰
迺乃 鏁锁 飜翻 繙翻 廻回 穉稚 遯遁 鼈鳖 潄漱 崄险 怳恍 麤粗 羮羹 撚捻 栢柏 蒨茜 犂犁 歳岁 嚬颦 蜺霓 邉边 欵款 悮误 畬畲
秔粳 笻筇 暎映 竝并 覊羁 羇羁 蔕蒂 槩概 揺摇 镕熔 桮杯 逈迥 顇悴 顦憔 緜绵 櫺棂 旛幡 輙辄 醆盏 琖盏 薫薰 纒缠 讐仇 偪逼
穽阱 毎每 磵涧 蠧蠹 壻婿 牓榜 呌叫 鵶鸦 烱炯 幙幕 姪侄 諠喧 柂舵 碁棋 翺翱 搆构 荅答 瑯琅 螘蚁 倐倏 藂丛 憇憩 朶朵 瓌瑰
廐厩 睠眷 蕚萼 徴征 氊毡 瑠琉 瓈璃 餽馈 濶阔 渇渴 筦管 効效 塲场 躭耽 棃梨 澣浣 濬浚 戯戏 臙胭 繖伞 飡餐 艶艳 巌岩 様样
揜掩 翦剪 馀余 谿溪 牀床 邨村 牕窗 窻窗 牎窗 遶绕 嗁啼 蹟迹 閒闲
"""
_EVERYDAY = str.maketrans({pair[0]: pair[1] for pair in _PAIRS.split()})
_SINKING = re.compile("沈(?![郎约腰宋谢侯休园])")  # elsewhere it is a surname
_ONLY = re.compile(r"[祇祗](?=\w)(?![园树候])")  # elsewhere it is a god, or reverence


def standard(text: str) -> str:
    """In simplified, everyday characters, one for one."""
    return _ONLY.sub("只", _SINKING.sub("沉", simplified(text).translate(_EVERYDAY)))


def without_variants(text: str) -> str:
    """Other characters keep their script."""
    return text.translate(_EVERYDAY)


def is_everyday(character: str) -> bool:
    """Whether it is among the 6,763 of GB 2312, which every reader's font has."""
    return "\u4e00" <= character <= "\u9fa5" and bool(character.encode("gb2312", "ignore"))
