"""The words that build a sentence or ask a question, and say nothing of its subject.

Published stop lists are made from word counts, and so also drop the French for "return" and the Russian for "money".
"""

ENGLISH = """a about after all also am an and any are as at be because been before being between both but by can could
    did do does doing during each for from had has have having he her here him his how i if in into is it its me might
    more most much must my of on or other our s shall she should so some such t than that the their them then there
    these they this those to too us very was we were what when where whether which while who whom whose why will with
    would you your"""

IN_LATIN_SCRIPT = {
    "english": ENGLISH,
    "german": """aber alle als am an auch auf aus bei beim bin bis bitte da damit darf das dass dem den denn der des die
        dies diese diesem diesen dieser dieses du durch dürfen ein eine einem einen einer eines er es für gibt habe
        haben hat hoch ich ihr ihre im in ins ist kann können lange man mein meine meinem meinen meiner mich mir mit
        muss müssen nach nicht noch ob oder oft sein seine sich sie sind so soll sollte um und uns unser unsere vom von
        vor wann war waren warum was welche welchem welchen welcher welches wem wen wenn wer werden weshalb wie wieso
        wieviel viel viele wir wird wo wofür woher wohin womit wurde wurden zu zum zur zwischen über""",
    "french": """a ai après au aux avant avec avoir c ce ces cet cette chez combien comment d dans de des dois doit
        doivent dont du elle elles en entre est et faut il ils j je l la laquelle le lequel les leur leurs lui m ma mais
        me mes mon n ne nos notre nous on ont ou où par pas peut peuvent peux plus pour pourquoi puis qu quand que quel
        quelle quelles quels qui quoi s sa se sera ses si soit son sont suis sur t tous tout toute toutes tu un une vos
        votre vous y à ça était été être""",
    "spanish": """a al como con cual cuales cuando cuanto cuál cuáles cuándo cuánta cuántas cuánto cuántos cómo de debe
        deben debo del desde donde dónde el ella ellos en entre era es esa ese eso esta estas este esto estos está están
        fue ha han hasta hay la las le les lo los me mi mis muy más no nos nuestra nuestro o para pero por porque puede
        pueden puedo que quien quién quiénes qué se ser si sobre son su sus también tengo tiene tienen tu un una unas
        unos y ya yo él""",
    "italian": """a ad agli ai al all alla alle allo anche c che chi ci come con cosa cui d da dai dal dall dalla degli
        dei del dell della delle dello deve devo devono di dove e ed era essere fra gli ha hanno ho i il in io l la le
        lo loro ma mi mia mio ne negli nei nel nell nella nelle non o per perché più posso possono può qual quale quali
        quando quanta quante quanti quanto quella quello questa questi questo se si sono su sua sui sul sull sulla suo
        tra un una uno viene vengono è""",
    "portuguese": """a ao aos as até com como da das de deve devem devo do dos e ela ele eles em entre essa esse esta
        este está estão eu foi há isso isto mais mas me meu minha na nas no nos num numa não o onde os ou para pela
        pelo pode podem por porque posso quais qual quando quanta quantas quanto quantos que quem se ser seu sobre sua
        são tem também têm um uma à às é""",
    "dutch": """aan al als bij dan dat de deze die dit door een en er haar had heb hebben heeft het hij hoe hoelang
        hoeveel hun ik in is je kan kunnen lang maar mag me men met mijn moet moeten na naar niet nog of om ons onze ook
        op over te tot tussen u uit uw van voor waar waarom wanneer was wat we welk welke werd wie wij worden wordt zal
        ze zich zijn zou""",
    "swedish": """att av blir de dem den denna det detta du där efter eller en ett finns från får för han har hon hur
        i inte jag kan länge man med mellan men min mina mitt mycket många måste när och om på sig sin ska som till
        under vad var varför vem vi vid vilka vilken vilket är över""",
    "danish": """af at bliver de dem den denne der det dette du efter eller en er et for fra han har hun hvad hvem
        hvilke hvilken hvilket hvis hvor hvordan hvorfor hvornår i ikke jeg kan længe man mange med meget mellem men min
        mine mit må når og om på sig sin skal som til var ved vi vil være""",
    "norwegian": """at av blir de dem den denne der det dette du eller en er et etter for fra han har hun hva hvem
        hvilke hvilken hvilket hvis hvor hvordan hvorfor i ikke jeg kan lenge man mange med mellom men min mine mitt mye
        må når og om på seg sin skal som til var ved vi vil være å""",
    "finnish": """ei että he hän ja jo joka jos jotka kanssa kauan kauanko ketkä koska kuin kuinka kuka kun me mihin
        mikä miksi milloin millä minkä minun minä missä mistä miten mitkä mitä monta mutta myös ne niin nämä olen oli
        olla on onko ovat paljon paljonko pitää se sekä sen sitä tai tämä tämän voi voiko voin voinko""",
    "polish": """a aby ale być był była było co czego czy czym dla dlaczego do długo gdy gdzie i ich ile ja jak jaka
        jaki jakie jakim jego jej jest jeśli kiedy kto która które który lub ma mam mi mogę moja moje może można mój na
        nie o od oraz po przez przy się są ta te tego ten to trzeba tym u w we z za ze że""",
    "czech": """a aby ale by byl byla bylo být co dlouho do i jak jako jaká jaké jaký je jeho jsem jsou já k kde kdo kdy
        když ke kolik která které který lze mohu moje má mám můj může na nebo není o od po pro proč při s se si ta ten
        to u v ve z za ze že""",
    "romanian": """a acest această al ale am are au ca care ce cel cine cu cum când cât câte câți că dacă dar de din
        după este eu fi fost la le mai mea meu nu o pe pentru poate pot prin sau se sunt să trebuie un unde unei unui
        în între și şi""",
    "hungarian": """a az azt csak de egy el ez ezt ha hogy hogyan hol hány is kell ki lehet meddig meg melyik mennyi
        mennyibe mi mik mikor milyen mint mit miért már még nem vagy van vannak volt én és""",
    "turkish": """ama ben benim bir bu da de gibi hangi için ile ise kadar kaç kim mi mu mü mı midir mıdır nasıl ne
        neden nedir nelerdir nerede niçin o olan olarak var ve veya ya çok şu""",
    "indonesian": """ada adalah akan apa apakah atau bagaimana berapa bisa dalam dan dapat dari dengan di harus ini itu
        jika juga kami kapan ke kita lama mana mengapa oleh pada saya siapa sudah tidak untuk yang""",
}
"""By the name of the language's stemmer."""

IN_OTHER_SCRIPTS = """
    а без бы был была были было быть в вам вас ваш во все вы где да для до долго должен его ее если есть еще её же за
    зачем и из или их к как какая какие каким каких какого какое какой каков какова каковы ко когда кто куда ли меня мне
    могу можно может мои мой моя мы на над надо не нет но нужно о об он она они оно от откуда по под пожалуйста после
    почему при про с сколько со так также то у уже чем через что чтобы эта эти это этого этой этом этот я
    або але від де для з коли скільки та треба хто це чи чому що щоб як яка який які є і із
    από αν για δεν είναι η θα και με μου μπορώ να ο οι που ποια ποιο ποιος πού πόσα πόσες πόσο πότε πώς σε στα στη
    στην στις στο στον τα τη την της τι τις το τον του τους των ένα ένας γιατί μια ή
    أن أو أين إلى التي الذي على عن في كم كيف لا لماذا ما ماذا متى مع من هذا هذه هل هو هي
    और कब कहाँ का कि कितना कितने की के कैसे को कौन क्या क्यों पर में यह से है हैं
    איך אם את האם היא הוא זה כמה לא למה מה מי מתי על עם של"""
"""Russian, Ukrainian, Greek, Arabic, Hindi and Hebrew. No word of theirs can be taken for an English one."""

CHINESE = """请问 請問 请告诉我 告诉我 我想知道 想知道 介绍一下 一下 为什么 為什麼 为何 什么时候
    什麼時候 什么样 什么 什麼 怎么样 怎么办 怎么 怎麼辦 怎麼 怎样 怎樣 如何 哪些 哪个 哪個 哪里 哪裡
    哪儿 哪种 何时 多长时间 多長時間 多少钱 多少天 多少 多久 多长 多大 几天 几个 几点 是否 是不是 有没有
    有沒有 能不能 可不可以 能否 可以 能够 才能 需要 应该 應該 必须 一般 通常 大概 大约 到底 具体 我们
    我們 你们 他们 这个 這個 那个 这些 这种 一个 如果 以及 或者 还是 关于 对于 之后 以后 之间 进行
    的话"""
CHINESE_PARTICLES = "的了吗嗎呢吧啊是在和与與或我你请請把被有要会會能都就也几幾谁誰该"
"""Each is also part of some words, and of many Japanese ones."""

JAPANESE = """教えてください 教えて 知りたい ください について における によって として という ために
    どのくらい どれくらい どのぐらい どれぐらい どのように どのような どうやって どうして どうすれば どんな
    どちら どれ どの どこ どう いくら いくつ いつ なぜ だれ なん なに でしょうか でしょう でした です
    ました ません ます ありま ある いる できる でき かかり かかる すれば する され して した ている てい
    なり なる られ たい ない いい よい こと もの これ それ この その から まで より など 何時間 何日間
    何日 何時 何回 何円 何 誰
    時間がかかり 時間がかかる 時間かかり"""
JAPANESE_PARTICLES = "はがをにでとのもへやかねよしてたる"

KOREAN = """무엇 무슨 뭐 어떤 어떻게 어느 어디 언제 얼마 얼마나 왜 누가 누구 몇 며칠 알려 알려줘
    주세요 알려주세요 수 것 및 또는 그리고 이 그 저 제 제가 내 우리 좀 보통 대해 대해서 대한 하면
    해야 하려면
    걸리 걸립니까 걸려요 오래"""
KOREAN_ENDINGS = """입니까 입니다 인가요 합니까 합니다 하나요 됩니까 됩니다 되나요 습니까
    습니다 할까요 하려면 하세요 이에요 예요 나요 까요 할 될 하는 되는 하면 해야 하고 한다 된다 에서
    에게 으로 부터 까지 보다 처럼 이나 은 는 을 를 이 가 의 에 로 와 과 도 만"""
