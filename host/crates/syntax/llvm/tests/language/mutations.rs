//! Whatever text is accepted must print as text that is accepted and stays the same.

use super::*;

fn mutate(rng: &mut fastrand::Rng, sample: &str) -> Vec<u8> {
    let mut words: Vec<&[u8]> = sample.as_bytes().split_inclusive(|byte| b" ,()\n".contains(byte)).collect();
    let at = rng.usize(..words.len());
    let byte = [rng.u8(..)];
    match rng.u8(..8) {
        0 => drop(words.remove(at)),
        1 => words.truncate(at),
        2 => words.insert(at, &byte),
        3 => words.insert(at, words[rng.usize(..words.len())]),
        // A word that starts alike is most likely to get past the reader.
        _ => {
            words[at] =
                rng.choice(words.iter().filter(|word| word[0] == words[at][0]).collect::<Vec<_>>()).unwrap()
        }
    }
    words.concat()
}

#[test]
fn mutated_text_is_refused_at_a_place_or_survives_printing() {
    let (mut rng, mut accepted) = (fastrand::Rng::with_seed(3), 0);
    for round in 0..1200 {
        let text = mutate(&mut rng, SAMPLES[round % SAMPLES.len()]);
        match load(&text) {
            Ok(module) => {
                let printed = text_of(&module);
                assert_eq!(load(&printed).map(|module| text_of(&module)).as_ref(), Ok(&printed));
                accepted += 1;
            }
            Err(error) => assert!(error.position.is_some_and(|at| at as usize <= text.len()), "{error}"),
        }
    }
    assert!(accepted > 100, "{accepted}");
}

/// The reader has short cuts for metadata that is spaced as LLVM spaces it. A tab turns them off.
#[test]
fn spacing_makes_no_difference_to_metadata() {
    let (mut rng, mut accepted) = (fastrand::Rng::with_seed(4), 0);
    for _ in 0..1000 {
        let text = mutate(&mut rng, SAMPLES[3]);
        let (mut spaced, mut is_quoted) = (text.clone(), false);
        for index in 1..text.len() {
            is_quoted ^= text[index] == b'"';
            if !is_quoted && matches!(text[index - 1..], [b':', b' ', ..] | [b',', b' ', b'!', ..]) {
                spaced[index] = b'\t';
            }
        }
        let [plain, spaced] = [text, spaced]
            .map(|text| load(text).map(|module| text_of(&module)).map_err(|error| error.position));
        accepted += usize::from(plain.is_ok());
        assert_eq!(plain, spaced);
    }
    assert!(accepted > 100, "{accepted}");
}
