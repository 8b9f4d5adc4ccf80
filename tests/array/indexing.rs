//! Slices, gathers and assignment.

use mtcnn::array::{ArrayError, Layout, OutOfRange};

use super::*;

/// The positions of Python's `start:end:step`, found by stepping.
fn stepped(start: isize, end: isize, step: isize, len: isize) -> Vec<usize> {
    let [mut at, end] = [start, end].map(|p| if p < 0 { p + len } else { p });
    at = if step > 0 { at.max(0) } else { at.min(len - 1) };
    let positions = std::iter::successors(Some(at), |at| Some(at + step));
    positions
        .take_while(|at| (0..len).contains(at) && (end - at) * step > 0)
        .map(|at| at as usize)
        .collect()
}

fn on_axis(axis: usize, index: Index) -> Vec<Index> {
    [vec![Index::All; axis], vec![index]].concat()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn intervals_are_clamped_like_pythons(((ours, theirs), axis) in pairs_with_axis(), start in -7..7_isize, end in -7..7_isize, step in -3..3_isize) {
        let step = if step == 0 { 3 } else { step };
        let expected = theirs.select(Axis(axis), &stepped(start, end, step, ours.shape()[axis] as isize));
        assert_same(&ours.slice(&on_axis(axis, Index::interval(start, end, step))).unwrap(), &expected);
    }

    #[test]
    fn points_lists_and_take_match(((ours, theirs), axis) in pairs_with_axis(), raw in vec(-12..12_i64, 1..5)) {
        let len = ours.shape()[axis] as i64;
        prop_assume!(len > 0);
        let select = |fix: &dyn Fn(i64) -> i64| theirs.select(Axis(axis), &raw.iter().map(|&i| fix(i) as usize).collect::<Vec<_>>());
        let wrapped = select(&|i| i.rem_euclid(len));
        assert_same(&ours.take(axis as isize, &raw, OutOfRange::Wrap).unwrap(), &wrapped);
        assert_same(&ours.take(axis as isize, &raw, OutOfRange::Clip).unwrap(), &select(&|i| i.clamp(0, len - 1)));
        let in_range = raw.iter().all(|i| (-len..len).contains(i));
        prop_assert_eq!(ours.take(axis as isize, &raw, OutOfRange::Refuse).is_ok(), in_range);

        let list: Vec<isize> = raw.iter().map(|i| (i % len) as isize).collect();
        assert_same(&ours.slice(&on_axis(axis, list[0].into())).unwrap(), &wrapped.index_axis(Axis(axis), 0).to_owned());
        assert_same(&ours.gather(&on_axis(axis, list.into())).unwrap(), &wrapped);
    }

    #[test]
    fn picking_the_argmax_gives_the_max(((ours, _), axis) in pairs_with_axis()) {
        prop_assume!(ours.shape()[axis] > 0);
        let along = ours.along(&[axis as isize]).unwrap();
        let picked = ours.pick(axis as isize, &along.argmax().unwrap(), OutOfRange::Refuse).unwrap();
        prop_assert_eq!(picked, along.keep_axes().max().unwrap());
    }

    #[test]
    fn assignment_matches(((mut ours, mut theirs), axis) in pairs_with_axis()) {
        ours.assign(&on_axis(axis, Index::interval(None, None, -2)), 99.0).unwrap();
        theirs.slice_axis_mut(Axis(axis), Slice::new(0, None, -2)).fill(99.0);
        assert_same(&ours, &theirs);
    }
}

#[test]
fn a_selection_is_resolved_without_an_array() {
    let layout = Layout::new(&[4, 5, 6], Order::RowMajor).unwrap();
    let selection =
        layout.select(&[(-1).into(), Index::NewAxis, Index::interval(1, None, 2)]).unwrap();
    assert_eq!((selection.shape(), selection.starts()), (&[1, 2, 6][..], &[3, 1, 0][..]));
    assert_eq!(
        (selection.layout().unwrap().offset(), &selection.layout().unwrap().strides()[1..]),
        (96, &[12, 1][..])
    );
    assert!(
        !selection.is_contiguous()
            && layout.select(&[2.into(), (1..3).into()]).unwrap().is_contiguous()
    );
    assert_eq!(
        layout.select(&[vec![1, 0].into(), 0.into(), vec![5, 2].into()]).unwrap().offsets(),
        [35, 32, 5, 2]
    );
    assert!(matches!(
        layout.select(&vec![Index::All; 4]),
        Err(ArrayError::TooManyIndices { count: 4, .. })
    ));
    assert!(matches!(
        layout.select(&[4.into()]),
        Err(ArrayError::IndexOutOfRange { index: 4, .. })
    ));
    assert_eq!(layout.select(&[Index::interval(0, 1, 0)]), Err(ArrayError::ZeroStep));
    assert_eq!(
        layout.select(&[Index::interval(isize::MAX, isize::MIN, isize::MIN)]).unwrap().shape(),
        [1, 5, 6]
    );
}

#[test]
fn assignment_broadcasts_and_ignores_axes_of_one() {
    let mut column = Array::zeros(&[1, 10, 1]).unwrap();
    column.assign(&[], &counting(&[10])).unwrap();
    assert_eq!(column, counting(&[1, 10, 1]));
    let mut grid = counting(&[3, 2]);
    grid.assign(&[vec![2, 0].into()], &Array::from(vec![7, 8])).unwrap();
    assert_eq!(grid.to_vec(), [7, 8, 2, 3, 7, 8]);
    assert!(grid.assign(&[], &counting(&[2, 3])).is_err());
}

#[test]
fn pick_wraps_clips_or_refuses() {
    let a = counting(&[3, 2]);
    let indices = Array::from(vec![3, -1, 2]);
    assert_eq!(a.pick(1, &indices, OutOfRange::Wrap), Array::from_vec(&[3, 1], vec![1, 3, 4]));
    assert_eq!(a.pick(1, &indices, OutOfRange::Clip), Array::from_vec(&[3, 1], vec![1, 2, 5]));
    assert!(a.pick(1, &indices, OutOfRange::Refuse).is_err());
}
