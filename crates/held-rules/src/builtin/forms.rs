//! The forms that numbers and dates are written in. Patterns read plain ASCII, with one space for any, and are all of bounded length.

use std::sync::LazyLock;

use super::{months, plausible};
use crate::checks::Check;

pub(super) struct Form {
    pub label: &'static str,
    pub pattern: String,
    pub is_plausible: fn(&str) -> bool,
    pub check: Option<&'static Check>,
    /// Folded words that announce it. One of five letters or more may have an ending.
    pub cues: &'static str,
    pub needs: Needs,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Needs {
    /// A wrong check digit leaves it doubtful, since nothing else is written so.
    Nothing,
    /// With a wrong check digit it is nothing, or doubtful after a cue.
    Check,
    /// It counts only within a few words after a cue.
    Cue,
    /// It counts only right after a cue.
    CueBefore,
    /// Even after a cue it is only doubtful, since its label is a makeshift.
    Caution,
}

fn form(label: &'static str, pattern: impl Into<String>) -> Form {
    Form {
        label,
        pattern: pattern.into(),
        is_plausible: plausible::anything,
        check: None,
        cues: "",
        needs: Needs::Nothing,
    }
}

impl Form {
    fn only_if(self, is_plausible: fn(&str) -> bool) -> Self {
        Self { is_plausible, ..self }
    }

    fn cued(self, cues: &'static str, needs: Needs) -> Self {
        Self { cues, needs, ..self }
    }

    fn checked(self, check: &str) -> Self {
        Self { check: Some(Check::named(check).expect("the check exists")), ..self }
    }
}

/// A number with a check of its label's name: as only it is written, if there is such a way, and as any number may be.
fn identity(label: &'static str, distinct: Option<&str>, plain: &str, cues: &'static str) -> Vec<Form> {
    let distinct = distinct.map(|pattern| form(label, pattern).cued(cues, Needs::Nothing));
    distinct
        .into_iter()
        .chain([form(label, plain).cued(cues, Needs::Check)])
        .map(|form| form.checked(label))
        .collect()
}

#[rustfmt::skip]
fn identities() -> Vec<Form> {
    let cued = |label, pattern: &str, cues| vec![form(label, pattern).cued(cues, Needs::Cue).only_if(plausible::some_digits)];
    let nino = "(?i)[A-Z]{2} ?([0-9]{2} ?){3}[A-D]";
    [
        identity("CPF", Some(r"(\d{3}\.){2}\d{3} ?- ?\d\d"), r"(\d{3}[. ]?){2}\d{3}[-./ ]?\d\d", "cpf"),
        identity("CNPJ", Some(r"[0-9A-Z]{2}(\.[0-9A-Z]{3}){2}/[0-9A-Z]{4}-\d\d"), r"\d{8}/?\d{4}-?\d\d", "cnpj"),
        identity("CNS", None, r"\d{3}([ .]?\d{4}){3}", "cns sus"),
        cued("RG", r"\d{1,2}(\.?\d{3}){2}(-?[0-9Xx])?", "rg identidade"),
        identity("NHS", None, r"(\d{3}[ -]?){2}\d{4}", "nhs"),
        identity("CARTAO_CIDADAO", Some(r"\d{8}[ -]?\d[ -]?[A-Z]{2}\d"), r"(?i)\d{8}[ -]?\d[ -]?[A-Z]{2}\d", "cc cidadao"),
        cued("CARTAO_CIDADAO", r"\d{7,8}( ?\d)?", "cidadao bilhete"),
        identity("NISS", None, r"(\d ?){10}\d", "niss seguranca"),
        cued("UTENTE", r"(\d{3} ?){2}\d{3}", "utente sns"),
        identity("DNI", Some(r"\d\d(\.?\d{3}){2}-?[A-Z]"), r"(?i)\d{1,2}([. ]?\d{3}){2}[- ]?[A-Z]", "dni nif"),
        cued("DNI", r"\d{1,2}(\.?\d{3}){2}", "dni"),
        identity("NIE", Some(r"[XYZ]-?\d{7}-?[A-Z]"), r"(?i)[XYZ][- ]?\d(\.?\d{3}){2}[- ]?[A-Z]", "nie"),
        identity("NUSS", None, r"\d\d[ /-]?\d{8}[ /-]?\d\d", "nuss nass naf nss seguridad afiliacion"),
        identity("STEUER_ID", None, r"\d\d( ?\d{3}){3}", "steuer identifikationsnummer idnr"),
        identity("PERSONALAUSWEIS", None, r"[CFGHJ-NPRTV-Z][0-9CFGHJ-NPRTV-Z]{8}\d", "ausweis personalausweis"),
        cued("PERSONALAUSWEIS", r"[0-9A-Z]{9}", "ausweis personalausweis"),
        identity("RVNR", Some(r"\d\d ?\d{6} ?[A-Z] ?\d\d ?\d"), r"\d{8}[a-z]\d{3}", "rentenvers sozialvers rvnr"),
        identity("KVNR", None, r"(?i)[A-Z]\d{9}", "versicherten krankenvers kvnr"),
        vec![form("NINO", nino).only_if(plausible::nino), form("NINO", nino).cued("ni nino insurance", Needs::Caution)],
        identity("SSN", Some(r"\d{3}-\d\d-\d{4}"), r"\d{3} \d\d \d{4}", "ssn security"),
        vec![form("SSN", r"\d{9}").cued("ssn security", Needs::Cue).checked("ssn")],
        // Those from 6 on are also the mobile numbers of Spain and Portugal.
        identity("NIF", None, r"(PT ?\d|[1-35])\d\d([ .]?\d{3}){2}", "nif nipc contribuinte"),
        vec![form("NIF", r"(\d{3}[ .]?){2}\d{3}").cued("nif nipc contribuinte", Needs::Cue).checked("nif")],
        cued("PASSPORT", r"[0-9A-Z]{6,10}", "passport passaporte pasaporte reisepass passnummer"),
    ]
    .into_iter().flatten().collect()
}

/// Each length of an IBAN, with its countries.
#[rustfmt::skip]
const IBAN_LENGTHS: [(usize, &str); 18] = [
    (15, "NO"), (16, "BE"), (18, "DK|FI|FO|GL|NL"), (19, "MK|SI"), (20, "AT|BA|EE|KZ|LT|LU|XK"), (21, "CH|HR|LI|LV"),
    (22, "BG|BH|CR|DE|GB|GE|IE|ME|RS|VA"), (23, "AE|GI|IL|IQ|TL"), (24, "AD|CZ|ES|MD|PK|RO|SA|SE|SK|TN|VG"), (25, "AO|CV|LY|MZ|PT|ST"),
    (26, "IS|TR"), (27, "FR|GR|IT|MC|MR|SM"), (28, "AL|AZ|BY|CY|DO|GT|HU|LB|PL|SV"), (29, "BR|EG|PS|QA|UA"), (30, "JO|KW|MU"),
    (31, "MT|SC"), (32, "LC"), (33, "RU"),
];

fn accounts() -> Vec<Form> {
    let iban = |(length, countries): (usize, &str)| {
        let pattern = format!(r"(?i)({countries}) ?\d\d([ .-]?[0-9A-Z]){{{}}}", length - 4);
        form("IBAN", pattern).only_if(plausible::mostly_digits).checked("iban")
    };
    let card = |pattern: &str, needs| {
        form("CARD", pattern).cued("card visa mastercard amex cartao tarjeta karte kreditkarte", needs)
    };
    let cards = [
        card(r"([3-6]\d|2[2-7])\d\d(([ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5})", Needs::Nothing),
        card(r"([3-6]\d|2[2-7])\d\d(\d{9,15}|([ .-]\d{4}){2,3}[ .-]\d{1,4})", Needs::Check),
        card(r"\d{4}([ -]?\d{4}){3}", Needs::Cue),
    ];
    let account = form("IBAN", r"\d([ .-]?\d){4,23}")
        .cued(
            "account acct sort routing iban konto blz bankleitzahl cuenta conta agencia nib",
            Needs::Caution,
        )
        .only_if(|number| number.len() > 5 && !number.ends_with("000"));
    IBAN_LENGTHS
        .map(iban)
        .into_iter()
        .chain(cards.map(|card| card.checked("luhn")))
        .chain([account])
        .collect()
}

fn phones() -> Vec<Form> {
    let cues = "tel telef teleph tlf tfno tlfno tlm fon fone phone mobil movil movel telemovel cel celular cell handy fax whatsapp \
                call rufnummer durchwahl";
    let national = [
        // Germany and the UK
        r"(\(0[1-9]\d{1,4}\) ?|0[1-9]\d{1,4}( ?[/-] ?| )?)\d([ -]?\d){3,9}",
        // The US
        r"(1[ .-])?(\(\d{3}\) ?|[2-9]\d\d[ .-])\d{3}[ .-]\d{4}|[2-9]\d\d[2-9]\d{6}",
        // Brazil
        r"(\(0?[1-9]\d\) ?|0?[1-9]{2}[ -])(9[ .]?\d|[2-9])\d{3}[ .-]?\d{4}|(9\d|[2-5])\d{3}-\d{4}|[1-9]{2}9\d{8}",
        // Spain and Portugal
        r"[26-9]\d\d([ -]?\d{3}){2}|[6-9]\d\d([ .-]\d\d){3}|[269]\d[ .-]?\d{3}([ .-]\d\d){2}|[29]\d \d{3} ?\d{4}",
    ];
    let international =
        r"(\(\+ ?[1-9]\d{0,2}\)|(\+ ?|00 ?)[1-9]\d{0,2})[ .-]?(\(\d{1,4}\)[ .-]?)?\d(( ?[./-] ?| )?\d){5,13}";
    let forms = national.map(|pattern| form("PHONE", pattern).only_if(plausible::national_phone));
    let forms =
        forms.into_iter().chain([form("PHONE", international).only_if(plausible::international_phone)]);
    let any = form("PHONE", r"(\(\d{2,5}\) ?)?\d\d([ ./-]?\d){5,11}").cued(cues, Needs::Cue);
    forms.map(|form| form.cued(cues, Needs::Nothing)).chain([any]).collect()
}

fn dates() -> Vec<Form> {
    let month = Vec::from_iter(months::spellings().map(|(name, ..)| name)).join("|");
    let (day, year) = (r"[0-3]?\d(st|nd|rd|th|\.?o|\.)?", r"(1\d|20)\d\d");
    let named = [
        format!(
            r"({day}( ?- ?| (and|y|e|a|al|und|to|bis) ))?{day}( of| de)? ?({month})(\.?(,| de| del| of)? ?{year})?"
        ),
        format!(r"[0-3]?\d[/.-]({month})[/.-]({year}|\d\d)"),
        format!(r"({month})\.? (the )?[0-3]?\d(st|nd|rd|th)?(,? {year})?"),
        format!(r"({month})\.?(,| of| de| del)?[ /-]{year}"),
    ];
    let numeric = r"\d\d?[./-]\d\d?[./-](\d\d|\d{4})|\d\d?\. \d\d?\. \d{4}|\d{4}[./-]\d\d?[./-]\d\d?";
    let before_year = "in since until till from between year born en em desde hasta ate ano seit bis jahr";
    vec![
        form("DATE", format!("(?i){}", named.join("|"))).only_if(plausible::named_date),
        form("DATE", numeric).only_if(plausible::numeric_date),
        form("DATE", r"[0-3]?\d\.?( ?- ?| (a|al|y|e|to|und|bis) )[0-3]?\d[./][01]?\d[./]\d{4}"),
        form(
            "DATE",
            r"(0[1-9]|1[0-2])[/.](19|20)\d\d|[1-9]/(19|20)\d\d|(0[1-9]|[12]\d|3[01])\.(0[1-9]|1[0-2])\.",
        ),
        form("DATE", r"(0[1-9]|1[0-2])/\d\d|[0-3]?\d\.[01]?\d\.")
            .cued("ed seit am vom bis ab since desde", Needs::CueBefore),
        form("DATE", r"(19|20)\d\d").cued(before_year, Needs::CueBefore),
    ]
}

fn others() -> Vec<Form> {
    let plates = [
        // Brazil
        r"[A-Z]{3}-?\d{4}|[A-Z]{3}[- ]?\d[A-Z]\d\d",
        // Portugal
        r"[A-Z]{2}-\d\d-\d\d|\d\d-\d\d-[A-Z]{2}|\d\d-[A-Z]{2}-\d\d|[A-Z]{2}[- ]\d\d[- ][A-Z]{2}",
        // Spain
        r"\d{4}[ -]?[B-DF-HJ-NPR-TV-Z]{3}",
        // Germany
        r"[A-Z]{1,3}-[A-Z]{1,2}[ -]?[1-9]\d{0,3}[EH]?",
        // The UK, and California
        r"[A-Z]{2}\d\d ?[A-Z]{3}|\d[A-Z]{3}\d{3}",
    ];
    let any_plate = form("PLATE", r"[0-9A-Z]{1,4}([ -]?[0-9A-Z]{1,4}){1,2}");
    let records = "id pid cnh cip nuipc licence license no nr number nummer numero num ref reference case file mrn nhc historia episodio expediente processo prontuario \
                   boletim az aktenzeichen fallnr fallnummer patientennummer patientennr";
    vec![
        form("RECORD", r"[A-Z]{0,5}\d{1,14}([/.-]\d{1,9}){0,5}([A-Z][0-9A-Z]{0,5})?|\d{1,4} [A-Z][A-Za-z]{0,3} \d{1,6}/\d\d")
            .only_if(plausible::record)
            .cued(records, Needs::Caution),
        form("IP", r"\d{1,3}(\.\d{1,3}){3}|(?i)[0-9A-F]{1,4}(:[0-9A-F]{0,4}){2,7}").only_if(plausible::ip),
        form("PLATE", plates.join("|")).only_if(plausible::plate),
        any_plate
            .only_if(plausible::any_plate)
            .cued("plate registration placa matricula kennzeichen", Needs::CueBefore),
    ]
}

/// Of two that fit equally well, the earlier wins.
pub(super) static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| {
    let (numbers, unlikely): (Vec<_>, Vec<_>) =
        identities().into_iter().partition(|form| form.label != "NHS");
    // One phone number of the US in eleven passes for that of a patient, but those are seldom written with spaces.
    let spaced = vec![form("NHS", r"\d{3} \d{3} \d{4}").cued("nhs", Needs::Check).checked("nhs")];
    [dates(), numbers, accounts(), spaced, phones(), unlikely, others()].into_iter().flatten().collect()
});
