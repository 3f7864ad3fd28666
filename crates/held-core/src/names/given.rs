//! Common given names, folded. They tell a husband from a wife, and know their short forms.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Address;

/// Short forms follow their name after a slash. A name that both sexes bear is in neither list.
const MEN: &str = "aaron abraham/abe adam adolf adriano agustin ahmed ahmet alain alan albert alberto alejandro aleksander \
    alessandro alexander alexandre alfonso alfred/alfie alfredo ali alvaro anderson andre andreas andres andrew/andy andrzej \
    angelo anthony/tony anton antonio armando arnold arthur/art artur arturo augusto barry benjamin/ben/benny bernard bernardo \
    bernd bernhard bradley/brad brandon brian bruce bruno bryan caio carl carlo carlos cesar charles/charlie/chuck christian \
    christoph christopher claudio colin craig cristiano daniel/dan/danny darren david/dave/davy dennis derek dieter diego \
    diogo dirk dmitri dominik donald/donnie douglas/doug dylan edgar edmund edson eduardo/edu edward/ed/eddie/ned/ted/teddy \
    edwin emil emilio enrique eric erich erik ernest/ernie ernesto ernst ethan eugene fabian fabio federico felipe felix \
    ferdinand fernando filipe florian francesco francis/frank francisco/chico/paco/pancho francois franz frederick/fred/freddie \
    friedrich/fritz gabriel gary geoffrey/geoff georg george gerald gerard gerhard gilbert gilberto giovanni giuseppe gonzalo \
    gordon graham gregory/greg guilherme guillermo gunter gustav gustavo harold hassan hector heinrich heinz helmut henri \
    henrique henry/harry/hal herbert hermann horst howard hugh hugo ian ibrahim ignacio/nacho igor isaac ivan jacob/jake \
    jacques jaime james/jim/jimmy jan jason javier jeffrey/jeff jens jeremy jesus joachim joao joaquim joaquin joel johann/hans \
    johannes john/jack/johnny jonas jonathan/jon jorg jorge jose/ze/pepe josef/sepp joseph/joe/joey joshua/josh juan julian \
    julio jurgen justin karl keith kenneth/ken/kenny kevin klaus krzysztof kurt kyle lawrence/larry leandro leon leonard \
    leonardo lewis lorenzo louis luca lucas luciano ludwig luigi luis luiz lukas luke malcolm manfred manoel manuel/manolo \
    marc marcel marcelo marcio marco marcos marcus marek mario mark markus martin mateus matheus matteo matthew/matt matthias \
    mauricio maurice max maximilian mehmet michael/mike/mick michel miguel mohamed mohammed muhammad mustafa nathan nathaniel \
    neil nelson nicholas/nick nicolas nikolai noah norman nuno oliver omar oscar otto pablo paolo patrick/paddy paul paulo \
    pawel pedro peter/pete philip/phil philipp philippe pierre piotr rafael raimundo rainer ralf ralph ramon raul raymond/ray \
    reginald renato ricardo richard/dick/rick/ricky robert/bob/bobby/rob/robbie roberto roderick rodney rodrigo roger rogerio \
    roland rolf ronald/ron/ronnie ronaldo roy ruben rudolf rui russell ryan salvador samuel scott sean sebastian sebastiao \
    sergei sergio seth shane simon stanley/stan stefan stephan stephen/steve/stevie steven/steve stuart sven theodore thiago \
    thomas/tom/tommy tiago timothy/tim tobias todd tomas tomasz travis trevor tyrone ulrich uwe vicente victor vincent \
    vinicius vitor vladimir walter wayne werner wilhelm/willi william/bill/billy/will/willie wolfgang xavier yusuf zachary/zach";
const WOMEN: &str = "abigail/abby ada adelaide adriana agatha agnes agnieszka alessandra alexandra alice alicia aline alison \
    amanda amelia amy ana angela angelika anita anja ann/annie anna anne/annie antonia aparecida audrey ayse barbara beate \
    beatrice beatriz bertha betty bianca birgit brenda bridget brigitte brittany bruna camila carla carmen carol carolina \
    caroline/carrie catarina catherine/kate/kitty/cathy cecilia celia charlotte/lottie chloe christa christina christine \
    clara claire claudia conceicao constance cristina cynthia/cindy daisy daniela danielle deborah/debbie debora denise \
    diana diane dolores/lola donna dora doris dorothea dorothy/dolly edith edna elaine eleanor elena eliane elisa elisabeth \
    eliza elizabeth/liz/lizzie/lizzy/beth/betsy/bessie elke ella ellen elsa emilia emily emma erica erika esther ethel eva \
    ewa fatima fatma fernanda flavia flora florence frances/fanny francesca francisca gabriela gabriele gertrude gisela \
    giulia gloria grace hanna hannah harriet heather heike helen helena helga hilda ines inge ingrid irene irina isabel \
    isabella isabelle jacqueline jane janet janice jeanne jennifer/jenny jessica joan joana joanna johanna josefa josephine \
    joyce juana judith/judy julia juliana julie karen karin katarzyna katharina katharine/kate katherine/kate/kitty/kathy \
    kathleen katrin kelly kerstin kimberly larissa laura lauren lea lena leticia lilian lily linda lisa lorena louisa louise \
    lucia luciana lucy luisa luiza luzia lydia mabel magdalena manuela marcia margaret/maggie/meg/peggy margarida margarita \
    maria marian mariana marie marina marlene marta martha martina mary/molly/polly matilda megan melanie melissa mercedes \
    mia michelle miriam monica monika nadia nancy natalia natalie natasha nicole nina nora olga olivia pamela patricia paula \
    pauline petra phyllis pilar rachel rafaela raquel rebecca/becky regina renata renate rita roberta rosa rosario rose ruth \
    sabine sabrina samantha sandra sara sarah/sally sharon sheila shirley silvia simone sofia sonia sophia sophie stefanie \
    stella stephanie susan/sue/susie susana susanne svetlana sylvia tatiana teresa tereza theresa tiffany ursula ute valeria \
    vanessa vera veronica victoria/vicky viola virginia vitoria wendy yolanda yvonne zeynep";

/// What each name says of its bearer, and its short forms.
static NAMES: LazyLock<FxHashMap<&str, (Address, &str)>> = LazyLock::new(|| {
    let entries = |(list, address): (&'static str, Address)| {
        list.split(' ').flat_map(move |entry| {
            let (name, short_forms) = entry.split_once('/').unwrap_or((entry, ""));
            short_forms
                .split_terminator('/')
                .map(move |short| (short, (address, "")))
                .chain([(name, (address, short_forms))])
        })
    };
    [(MEN, Address::Male), (WOMEN, Address::Female)].into_iter().flat_map(entries).collect()
});

/// `Male`, `Female` or `Unknown`.
pub fn bearer(name: &str) -> Address {
    NAMES.get(name).map_or(Address::Unknown, |&(address, _)| address)
}

/// What those who bear `name` are called for short.
pub fn short_forms(name: &str) -> impl Iterator<Item = &'static str> {
    NAMES.get(name).map_or("", |&(_, short_forms)| short_forms).split_terminator('/')
}

/// All of them, without their short forms.
pub fn given_names() -> impl Iterator<Item = &'static str> {
    MEN.split(' ').chain(WOMEN.split(' ')).filter_map(|entry| entry.split('/').next())
}
