/* A carrier bills a parcel by its weight or by its bulk, whichever is more. */
kernel void billable(global const float *length_cm, global const float *width_cm,
                     global const float *height_cm, global const float *weight_kg,
                     float cm3_per_kg, global float *billable_kg)
{
    size_t i = get_global_id(0);
    float bulk_kg = length_cm[i] * width_cm[i] * height_cm[i] / cm3_per_kg;

    /* A missing cell arrives as NaN, which fmax() alone would pass over. */
    billable_kg[i] = isnan(bulk_kg + weight_kg[i]) ? NAN : fmax(bulk_kg, weight_kg[i]);
}
