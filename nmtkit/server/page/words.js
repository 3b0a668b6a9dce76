// All that the page says, in English and in Chinese.

const WORDS = {
  tools: ["Tools", "功能"],
  translate: ["Translate", "翻译"],
  write: ["Write a poem", "写诗"],
  check: ["Check a poem", "查格律"],
  away: [
    "The server is not answering. Is nmtkit serve still running? Your text is kept, and this page carries on once it is back.",
    "连不上服务器，请确认 nmtkit serve 仍在运行。已输入的内容不会丢失，连上后会自动继续。",
  ],
  keyNeeded: ["This server needs a key. Ask whoever runs it.", "此服务器需要密钥，请向管理员索取。"],
  wrongKey: ["That key is wrong.", "密钥不正确。"],
  unlock: ["Unlock", "解锁"],
  copy: ["Copy", "复制"],
  copied: ["Copied", "已复制"],
  notCopied: ["Could not copy", "无法复制"],
  cancel: ["Cancel", "取消"],

  from: ["From", "原文语言"],
  to: ["To", "译文语言"],
  detect: ["Detect language", "自动检测"],
  detected: ["{0} (detected)", "{0}（已检测）"],
  swap: ["Swap languages", "互换语言"],
  text: ["Text to translate", "要翻译的文字"],
  translation: ["Translation", "译文"],
  typeHere: ["Type or paste text, or drop a file", "输入或粘贴文字，也可以拖入文件"],
  clear: ["Clear", "清空"],
  doubts: ["Doubtful sentences: {0}", "{0} 句译文存疑"],
  alternatives: ["Alternatives", "其他译法"],
  noAlternatives: ["The model has no other.", "没有其他译法。"],
  translateHint: [
    "Point at a sentence to see its source, and choose it for alternatives. The server keeps none of your text.",
    "指向译文中的句子可看原文，点击可换译法。服务器不保存你的文字。",
  ],
  chooseFile: ["Translate a file", "翻译文件"],
  dropHere: ["Drop the file to translate it", "松开即可翻译文件"],
  whichColumn: ["Which column of {0}? Give its heading or number.", "要翻译 {0} 的哪一列？请输入列名或序号。"],
  translatingFile: ["Translating {0} into {1}…", "正在把 {0} 译成{1}……"],
  fileDone: ["Translated into {0}: ", "已译成{0}："],
  more: ["And {0} more.", "另有 {0} 处。"],

  about: ["Subject, in Chinese", "主题"],
  aboutExample: ["Such as 秋夜 or 妈妈的生日", "如：秋夜、妈妈的生日"],
  acrostic: ["Heads of the lines", "藏头"],
  acrosticExample: ["Such as 新年快乐", "如：新年快乐"],
  form: ["Form or tune", "体裁或词牌"],
  anyForm: ["Whichever fits", "自动"],
  verse: ["Regulated verse", "近体诗"],
  tunes: ["Tunes of 词", "词牌"],
  wujue: ["Quatrain of fives", "五言绝句"],
  qijue: ["Quatrain of sevens", "七言绝句"],
  wulv: ["Octave of fives", "五言律诗"],
  qilv: ["Octave of sevens", "七言律诗"],
  wupai: ["Long regulated verse of fives", "五言排律"],
  qipai: ["Long regulated verse of sevens", "七言排律"],
  gujue: ["Ancient-style quatrain", "古绝"],
  gushi: ["Ancient-style verse", "古体诗"],
  couplet: ["Couplet", "对联"],
  noForm: ["No known form", "体裁不明"],
  writeThree: ["Write three", "写三首"],
  writing: ["Writing…", "正在推敲……"],
  rhyme: ["rhymes in {0}", "押{0}韵"],
  line: ["Line {0}", "第 {0} 句"],
  rewrite: ["Rewrite line {0}", "重写第 {0} 句"],
  undo: ["Undo", "撤销"],
  keepsRules: ["✓ Keeps every rule of tone and rhyme", "✓ 平仄、押韵均合律"],
  tryInstead: ["For {0}, try {1}", "“{0}”可试改为：{1}"],
  legend: [
    "平 is a level tone, 仄 an oblique one, and 中 either. Rhymes are shaded, faults are boxed, and ↻ rewrites a line.",
    "字下标平仄，“中”表示可平可仄。韵脚有底色，出错的字加框，点 ↻ 可重写一句。",
  ],
  poem: ["Poem to check", "要检查的诗词"],
  pasteHere: ["Paste a poem, a 词 or a couplet", "粘贴一首诗、一阕词或一副对联"],
  example: ["Try an example", "试试示例"],
};

// The server speaks English, and of the command's flags. These are applied in turn, and what none fits stays.
const FOR_THE_PAGE = [
  [/^--acrostic/, "the heads"],
  [/^--about/, "the subject"],
  [/, which no model on this machine reads;.*/, ", which this server cannot read"],
  [/; this server has .*|[;,] (and |give |add |try )?--[a-z].*/, ""],
];
const IN_CHINESE = [
  [/^line (\d+): /, "第 $1 行："],
  [/the connection was broken/, "连接中断，请重试"],
  [/too many requests are waiting/, "服务器正忙，请稍后再试"],
  [/the server failed on this request/, "服务器处理时出错"],
  [/the request is larger than (\S+) bytes/, "内容太大，上限为 $1 字节"],
  [/^\w+ must be a string of at most (\S+) characters/, "内容太长，最多 $1 字"],
  [/^(.+) to (.+) is not supported/, (_, from, to) => `此服务器不能把${fromEnglish(from)}译成${fromEnglish(to)}`],
  [/^line \d+ is in (.+), which this server cannot read/, (_, name) => `此服务器不能翻译${fromEnglish(name)}`],
  [/^(.+) is in a format that cannot be translated.*/, "无法翻译 $1 这种格式的文件"],
  [/the translation is far shorter than its source/, "译文比原文短很多，可能有遗漏"],
  [/the translation repeats itself.*/, "译文有重复，或比原文长很多"],
  [/the translation reached its length limit/, "译文达到长度上限，可能不完整"],
  [/a sentence of \d+ tokens is translated in (\d+) pieces/, "句子太长，已分成 $1 段翻译"],
  [/a sentence is in .* script.*/, "句中有模型没学过的文字"],
  [/the model does not know (.*)/, "模型不认识 $1"],
  [/the model is unsure.*/, "模型没有把握，这句译文很可能有误"],
  [/a sentence is translated in pieces.*/, "句中有须照抄的内容，已分段翻译"],
  [/^the heads must be Chinese characters.*/, "藏头只能用汉字"],
  [/^a poem must be Chinese characters.*/, "诗词只能包含汉字和标点"],
  [/^the subject .* names no subject.*/, "没看懂这个主题，请用中文换个说法"],
  [/^.* has (\d+) heads, but .* has only (\d+) .*/, "藏头有 $1 个字，这个体裁只放得下 $2 个"],
  [/^line (\d+) must repeat another.*/, "第 $1 句是叠句，不能单独重写"],
  [/^the poem has (\d+) characters, which do not fit (.*)/, "全篇 $1 字，与$2不合"],
  [/^the tones break (\S+): (.*)/, (_, pattern, wrong) => `应为${pattern}：${wrong.replace(/(\S) should be (\S),? ?/g, "“$1”处宜$2，").slice(0, -1)}`],
  [/^the second characters, (.+) and (.+), should differ in tone/, "两句的第二字“$1”“$2”应平仄相反"],
  [/^the second characters, (.+) and (.+), should agree in tone/, "两句的第二字“$1”“$2”应平仄相同"],
  [/^the first line should end in 仄, and (.+) is 平/, "上联应以仄声收尾，“$1”是平声"],
  [/^the rhyme (.+) is used twice/, "韵脚“$1”用了两次"],
  [/^(.+) is not in the rhyme group (.+)/, "“$1”不属于$2韵"],
  [/^(\d+) characters, where it should have (\d+)/, "此句有 $1 字，应为 $2 字"],
  [/^(\d+) characters, where (.+) has (\d+)/, "全篇 $1 字，$2应为 $3 字"],
  [/^(\d+) lines of .*; regulated verse has.*/, "共 $1 句，句式既不合近体诗，也不合已知的词牌"],
  [/^lines (\d+) and (\d+) should be parallel, but both have (.+) at place (\d+)/, "第 $1、$2 句应对仗，但第 $4 字都是“$3”"],
  [/^line (\d+) usually repeats (.+), where it has (.+)/, "第 $1 句通常叠用“$2”，这里是“$3”"],
  [/^lines (\d+) and (\d+) do not seem parallel \(对仗\): /, "第 $1、$2 句似不对仗："],
  [/^the lines do not seem parallel \(对仗\): /, "上下联似不对仗："],
  [/^line (\d+) needs (.+) as (.), a rarer reading/, "第 $1 句的“$2”须读$3声，这个读法较少见"],
  [/^line (\d+) rhymes (.+) with (.+), as only Song usage allows.*/, "第 $1 句的“$2”不属于$3，按宋人习惯可通押"],
  [/^the row that starts (.+) is taken for a preface/, "“$1……”一行视为小序，未检查"],
  [/^both lines have (.+)/, "上下联都有“$1”字"],
];

let locale = localStorage.getItem("locale") ?? navigator.language;

export const isChinese = () => locale.startsWith("zh");

export function switchLocale() {
  localStorage.setItem("locale", (locale = isChinese() ? "en" : "zh"));
  dispatchEvent(new Event("locale"));
}

export function say(key, ...values) {
  return (WORDS[key]?.[Number(isChinese())] ?? key).replace(/\{(\d)\}/g, (_, index) => values[index]);
}

/** An error, a warning or a fault from the server. */
export function explain(message) {
  const rules = isChinese() ? [...FOR_THE_PAGE, ...IN_CHINESE] : FOR_THE_PAGE;
  const text = rules.reduce((sofar, [pattern, replacement]) => sofar.replace(pattern, replacement), message);
  return text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());
}

export function languageName(code, inLocale = isChinese() ? "zh-Hans" : "en") {
  try {
    return new Intl.DisplayNames(inLocale, { type: "language" }).of(code);
  } catch {
    return code; // a model may call its languages anything
  }
}

function fromEnglish(name) {
  const letters = [..."abcdefghijklmnopqrstuvwxyz"], codes = letters.flatMap((one) => letters.map((other) => one + other));
  const english = new Intl.DisplayNames("en", { type: "language" });
  return languageName(codes.find((code) => english.of(code) === name) ?? name);
}
