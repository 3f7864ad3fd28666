//! `held eval` with several models, and with folds.

use crate::common::{Folder, TRAIN};

#[test]
fn a_second_model_is_compared_with_the_first() {
    let folder = Folder::with_model();
    folder.succeed(&(TRAIN.replace("-o model", "-o blind") + " --map VICTIM="));
    let all = &folder.json("eval train.jsonl --model blind --model model --json")[0];
    let alone = &folder.json("eval train.jsonl --model blind --json")[0];
    assert_eq!(all["models"][0]["labels"], alone["labels"]);
    let comparison = &all["comparisons"][0];
    assert_eq!(
        (
            comparison["spans"]["labels"]["VICTIM"]["difference"].as_f64(),
            comparison["changed"]["fixed"].as_u64()
        ),
        (Some(1.0), Some(64))
    );
    let shown = folder.succeed("eval train.jsonl --model model --model blind");
    assert!(shown.contains("worse") && shown.contains("Broken by B: 64"), "{shown}");
}

#[test]
fn folds_test_each_document_once_and_in_order_only_after_learning_from_earlier_ones() {
    let folder = Folder::with_data();
    let dated = |(line, day): (&str, usize)| {
        line.replacen('{', &format!(r#"{{"day":{day},"case":{},"#, day / 2), 1) + "\n"
    };
    folder.write("dated.jsonl", folder.read("train.jsonl").lines().zip(0..).map(dated).collect::<String>());
    let eval = TRAIN
        .replace("train train.jsonl", "eval dated.jsonl --json")
        .replace("-o model", "--keep-together case");
    for (options, sizes) in
        [("--folds 2", &[(32, 32); 2][..]), ("--folds 3 --order-by day", &[(16, 16), (32, 16), (48, 16)])]
    {
        let all = &folder.json(&format!("{eval} {options}"))[0];
        let count = |value: &serde_json::Value| value.as_u64().unwrap();
        let folds = all["folds"]
            .as_array()
            .unwrap()
            .iter()
            .map(|fold| (count(&fold["trained_on"]), count(&fold["documents"])));
        assert_eq!(Vec::from_iter(folds), sizes);
        assert_eq!(count(&all["documents"]), sizes.iter().map(|(_, tested)| tested).sum::<u64>());
        assert!(all["micro"]["f1"].as_f64() > Some(0.9));
    }
    assert!(folder.messages(&format!("{eval} --folds 33")).contains("cannot be divided into 33 folds"));
    assert_eq!(folder.run("eval dated.jsonl --model model --set epochs=1").status.code(), Some(2));
}
