-- The site's rules. Two go by the job's name, so that a test can choose to meet them.
function slurm_job_submit(job, partitions, uid)
    if job.name == "unlucky" then
        slurm.log_user("Your allocation is temporarily used up, try again next month.")
        return slurm.ERROR
    end
    -- As at a site that chooses every job's partition itself.
    if job.name and job.name:find("^routed") then
        if job.partition then
            slurm.log_user("Do not name a partition.")
            return slurm.ERROR
        end
        job.partition = "wide"
    end
    if ((job.tres_per_node or "") .. (job.tres_per_job or "")):find("gpu") and job.partition ~= "gpu" then
        slurm.log_user("Jobs with GPUs run in the partition gpu.")
        job.partition = "gpu"
    end
    return slurm.SUCCESS
end

function slurm_job_modify(job, record, partitions, uid)
    return slurm.SUCCESS
end
