"""The words of decision records in languages other than English, as alternatives of a pattern."""

# Chinese, Dutch, French, German, Italian, Japanese, Korean, Polish, Portuguese, Russian, Spanish,
# Swedish, Turkish and Ukrainian. Status words are in lower case.
STATUS = "状态|狀態|状態|ステータス|상태|statut|état|stato|estado|situação|stan|статус|состояние|стан|durum"
CONTEXT = (
    "背景|上下文|コンテキスト|문맥|맥락|배경|contexte|contexto|contesto|kontext|kontekst|hintergrund"
    "|achtergrond|bakgrund|контекст|bağlam"
)
DECISION = (
    "决策|决定|決策|決定|決定事項|결정|décision|decisión|decisão|decisione|entscheidung|beslissing"
    "|besluit|beslut|decyzja|решение|рішення|karar"
)
STATES = {
    "proposed": r"已?提[议議案出]中?|草[案稿]|제안됨?|proposée?|brouillon|propuest[oa]|borrador"
    r"|propost[oa]|rascunho|bozza|vorgeschlagen|entwurf|voorgesteld|föreslage[nt]"
    r"|(?:za)?proponowan[aey]|предложено?|черновик|запропоновано|önerildi",
    "accepted": r"已?(?:接受|采纳|採納|通过|批准|确认|实施)|(?:承認|採用|採択)(?:済み?)?|(?:승인|채택|수락)됨?"
    r"|acceptée?|approuvée?|adoptée?|aceptad[oa]|aprobad[oa]|aceit[oae]|aprovad[oa]|accettat[oa]"
    r"|approvat[oa]|akzeptiert|angenommen|beschlossen|geaccepteerd|aanvaard|accepterad|godkän[dt]"
    r"|zaakceptowan[aey]|przyjęt[aey]|принят|принято|принята|утверждено|прийнято|kabul edildi",
    "rejected": r"已?(?:拒绝|拒絕|否决|驳回)|却下|不採用|(?:거부|거절|기각)됨?|rejetée?|refusée?"
    r"|rechazad[oa]|rejeitad[oa]|rifiutat[oa]|respint[oa]|abgelehnt|verworfen|afgewezen|avvisa[dt]"
    r"|odrzucon[aey]|отклонено?|відхилено|reddedildi",
    "deprecated": r"已?(?:废弃|廢棄|弃用|棄用|废止|过时)|(?:非推奨|廃止)(?:済み?)?|폐기됨?|dépréciée?"
    r"|obsolète|obsolet[oa]|deprecad[oa]|deprecat[oa]|descontinuad[oa]|veraltet|überholt|verouderd"
    r"|föråldra[dt]|przestarzał[aey]|wycofan[aey]|устарело|устаревшее|застаріло",
    "superseded": r"已?(?:被.{0,60}?)?(?:取代|替代)|(?:置換|置き換え)(?:済み?)?|대체됨|remplacée?"
    r"|reemplazad[oa]|sustituid[oa]|substituíd[oa]|sostituit[oa]|ersetzt|abgelöst|vervangen|ersatt"
    r"|zastąpion[aey]|заменено?|замінено",
}
# What follows "superseded", and what stands in a field that is empty.
BY = "par|por|da|durch|von|door|av|przez|на"
NOTHING = "无|無|なし|없음|aucune?|ningun[oa]|nenhuma?|nessun[oa]|keine?r?|geen|ingen|brak|нет|yok"
